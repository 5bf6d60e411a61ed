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

	"github.com/snapbench/snapbench/harness/text"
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

// decodeText turns UTF-8, or UTF-16 with a byte-order mark, into text with \n line ends.
func decodeText(data []byte, file string, limit units.Bytes) (string, error) {
	if units.Bytes(len(data)) > limit {
		return "", position{file: file}.errorf("", "the file is larger than the limit of %v", limit)
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return "", position{file: file}.errorf("", "%v", err)
	}
	for i, r := range decoded {
		var cause string
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(decoded[i:], string(utf8.RuneError)):
			cause = "this character is not UTF-8; save the file as UTF-8"
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			cause = fmt.Sprintf("control character %U; if this is a text file, save it as UTF-8", r)
		default:
			continue
		}
		before := decoded[:i]
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		return "", position{file: file, line: strings.Count(before, "\n") + 1, column: column + 1}.errorf("", "%s", cause)
	}
	return decoded, nil
}
