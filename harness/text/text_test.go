package text_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snapbench/snapbench/harness/text"
)

func TestPrintableSpellsOutWhatSteersATerminal(t *testing.T) {
	assert.Equal(t, `naïve \x1b[2J\n\u202e`, text.Printable("naïve \x1b[2J\n\u202e"))
}

func TestPlural(t *testing.T) {
	assert.Equal(t, []string{"0 seeds", "1 seed"}, []string{text.Plural(0, "seed"), text.Plural(1, "seed")})
}

func TestFirstCountsTheRest(t *testing.T) {
	names := []string{"a", "b", "c"}
	assert.Equal(t, "a, b, c", text.First(names, 3, ", ", " "))
	assert.Equal(t, "a; and 2 more", text.First(names, 1, "; ", "; "))
}

func TestDecodeReadsEveryEncodingAndLineEnd(t *testing.T) {
	for _, data := range []string{"a\nb", "\ufeffa\r\nb", "a\rb", "\xff\xfea\x00\r\x00\n\x00b\x00", "\xfe\xff\x00a\x00\n\x00b"} {
		decoded, err := text.Decode([]byte(data))
		assert.NoError(t, err)
		assert.Equal(t, "a\nb", decoded, "%q", data)
	}
}
