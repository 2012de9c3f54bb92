package profile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// lineEnds makes every line end in LF, as XML demands. The decoder does so in text,
// but does not count a line that ends in a bare CR.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decodeText returns a file's text in UTF-8. Editors save a file as UTF-8 or UTF-16
// without changing its declaration, so that counts only for a file that is neither.
func decodeText(content []byte) (string, error) {
	var decoder transform.Transformer = transform.Nop
	declaration := declaredEncoding.FindSubmatch(content)
	if declaration != nil && !utf8.Valid(content) && !bytes.HasPrefix(bytes.ToLower(declaration[1]), []byte("utf")) {
		declared, err := htmlindex.Get(string(declaration[1]))
		if err != nil {
			return "", fmt.Errorf("the declared encoding %.80q is not known; save the file as UTF-8", declaration[1])
		}
		decoder = declared.NewDecoder()
	}
	text, _, err := transform.String(unicode.BOMOverride(decoder), string(content))
	if strings.ContainsRune(text, 0) {
		return "", errors.New("the file holds NUL bytes, as UTF-32 does, or UTF-16 without a byte order mark; save it as UTF-8")
	}
	return lineEnds.Replace(text), err
}
