package prose

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWrapKeepsANumberWithItsUnit(t *testing.T) {
	assert.Equal(t, []string{"takes", "(12 ms), or 3", "seeds"}, Wrap("takes (12 ms),\n or 3 seeds", 13))
}

func TestShortenSpellsOutControlCharactersAndCuts(t *testing.T) {
	assert.Equal(t, `µ\x1b\n\u202e'`, Shorten("µ\x1b\n\u202e'", 20))
	assert.Equal(t, "µµ…", Shorten("µµµµ", 3))
}
