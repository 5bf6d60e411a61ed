package yamldoc

import (
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The library reads YAML 1.1 strictly, but scenarios of format 1 may use YAML 1.2,
// all of JSON's escapes, and {seeds:3}. Such a text gets a second try, with those
// parts masked as something that the library reads, and unmasked in the nodes.
var (
	idle         = regexp.MustCompile(`(?m)^%.*|^[ \t]*\t[ \t]*(#.*)?$`)                // directives, and tabs before nothing
	flowToken    = regexp.MustCompile(`"(\\.|[^"\\\n])*"|\B'[^'\n]*'|\B#.*|[\[\]{}\t]`) // quotes and comments hide their brackets
	indentedJSON = regexp.MustCompile(`^(\n*)[ \t]*\{`)
	inBraces     = regexp.MustCompile(`(\{|\}\s*,)[^{}]*`)
	lateColon    = regexp.MustCompile(`"([ \t]*\n\s*):`) // JSON may break a line between a key and its colon
	crampedKey   = regexp.MustCompile(`([{,]\s*[\w-]+:)(\S|$)`)
	newer        = regexp.MustCompile(`(?m)\\\\|^[ -]*\?[ \n]|` + // these two are passed over
		`\\/|\\u[dD][89abAB]\w\w\\u\w{4}|` + // escapes of JSON
		`[?\x{2028}\x{2029}]|` + // signs that end a word in YAML 1.1
		`\B[&*][\pL\pN_./+$@-]+`) // anchors such as &größe and &a.b
	maskedPart = regexp.MustCompile(`_masked_((?:[0-9a-f]{2})+)_`)
)

// addedSpace goes after a cramped key. Nobody writes it, so it can be taken out of quoted text again.
const addedSpace = " \t \t "

// hasCrampedKey finds {seeds:3}, which is no error to the library but a key without a value.
func hasCrampedKey(n *yaml.Node) bool {
	if n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle != 0 {
		for pair := range slices.Chunk(n.Content, 2) {
			if pair[0].Style == 0 && strings.Contains(pair[0].Value, ":") && IsNull(pair[1]) {
				return true
			}
		}
	}
	return slices.ContainsFunc(n.Content, hasCrampedKey)
}

// spaceBrackets turns the tabs within brackets and braces into spaces. Indentation means
// nothing there, but the library refuses a tab on the line after an unquoted value.
func spaceBrackets(text string) string {
	depth := 0
	return flowToken.ReplaceAllStringFunc(indentedJSON.ReplaceAllString(text, "$1{"), func(token string) string {
		switch {
		case token == "[" || token == "{":
			depth++
		case token == "]" || token == "}":
			depth = max(depth-1, 0)
		case token == "\t" && depth > 0:
			return " "
		}
		return token
	})
}

func mask(text string) string {
	text = inBraces.ReplaceAllStringFunc(spaceBrackets(idle.ReplaceAllString(text, "")), func(part string) string {
		return crampedKey.ReplaceAllString(lateColon.ReplaceAllString(part, `":$1`), "$1"+addedSpace+"$2")
	})
	return newer.ReplaceAllStringFunc(text, func(part string) string {
		sign := ""
		if part == `\\` || strings.ContainsAny(part, " \n") {
			return part
		} else if part[0] == '&' || part[0] == '*' {
			sign, part = part[:1], part[1:]
		}
		return sign + "_masked_" + hex.EncodeToString([]byte(part)) + "_"
	})
}

func unmask(n *yaml.Node) {
	n.Value = maskedPart.ReplaceAllStringFunc(strings.ReplaceAll(n.Value, addedSpace, ""), func(word string) string {
		part, _ := hex.DecodeString(maskedPart.FindStringSubmatch(word)[1])
		text := string(part)
		if n.Style&yaml.DoubleQuotedStyle != 0 {
			_ = json.Unmarshal([]byte(`"`+text+`"`), &text) // what is no escape stays as it is
		}
		return text
	})
}
