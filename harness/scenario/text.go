package scenario

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/snapbench/snapbench/harness/units"
)

// readFile reads no more than it takes to tell that a file is too large.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = f.Close() }()
	return readCapped(f)
}

func readCapped(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(maxFileSize)+1))
	return data, withoutPath(err)
}

// withoutPath leaves the naming of the file to the [Error] around err.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decodeText turns UTF-8, or UTF-16 with a byte-order mark, into text with \n line ends.
func decodeText(data []byte, file string, limit units.Bytes) (string, error) {
	if units.Bytes(len(data)) > limit {
		return "", position{file: file}.errorf("", "the file is larger than the limit of %v", limit)
	}
	text, _, err := transform.String(textunicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", position{file: file}.errorf("", "%v", err)
	}
	text = lineEnds.Replace(text)
	for i, r := range text {
		var cause string
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			cause = "this character is not UTF-8; save the file as UTF-8"
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			cause = fmt.Sprintf("control character %U; if this is a text file, save it as UTF-8", r)
		default:
			continue
		}
		before := text[:i]
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		return "", position{file: file, line: strings.Count(before, "\n") + 1, column: column + 1}.errorf("", "%s", cause)
	}
	return text, nil
}
