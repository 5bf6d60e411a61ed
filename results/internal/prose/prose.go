// Package prose lays words out for tables, pages and plots.
package prose

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/snapbench/snapbench/harness/text"
)

// words matches a number with its unit, or else a word.
var words = regexp.MustCompile(`\S*\d (?:[nµm]?s|[KMGT]iB|B)\b\S*|\S+`)

// Wrap makes s printable and breaks it at spaces into lines of about width characters.
func Wrap(s string, width int) []string {
	var lines []string
	for _, word := range words.FindAllString(strings.Join(strings.Fields(s), " "), -1) {
		word = text.Printable(word)
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Shorten makes s printable and cuts it to width characters, ending in an ellipsis.
func Shorten(s string, width int) string {
	runes := []rune(text.Printable(s))
	if len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return string(runes)
}

// List joins words as a sentence does: "a, b and c".
func List(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// Capital starts s with a capital letter.
func Capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}
