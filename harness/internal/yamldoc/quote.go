package yamldoc

import (
	"regexp"
	"strconv"
)

var (
	plainText = regexp.MustCompile(`^\pL([\pL\pN_./%-]| [\pL\pN])*$`)
	yamlWord  = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off|y|n)$`)
)

// Quote leaves bare only what every YAML reader takes for the same text. The keys
// of stored runs are hashes of what it writes, so that must never change.
func Quote(text string) string {
	if plainText.MatchString(text) && !yamlWord.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
