package profile

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on one file. REDHAWK's own profiles are far below them.
const (
	maxFileSize = 8 << 20
	maxDepth    = 32
)

// element is a node of a document. Its methods accept nil, which is an element
// that is absent, and note what was asked for, so that the rest can be remarked on.
type element struct {
	name, text string
	attributes []attribute
	children   []*element
	file       string
	line       int
	// seen is set once it was asked for, and skipped if what it holds is settled too.
	seen, skipped bool
}

type attribute struct {
	name, value string
	seen        bool
}

// parseXML returns the root. The decoder never resolves a DTD or an entity.
func parseXML(file string, content []byte) (*element, error) {
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(content), unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = decodeDeclared
	document := &element{}
	open, texts := []*element{document}, [][]byte{nil}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, &Error{file, syntax.Line, "not well-formed XML: " + syntax.Msg}
		} else if err != nil {
			return nil, &Error{file, line, err.Error()}
		}
		top := len(open) - 1
		switch token := token.(type) {
		case xml.StartElement:
			e := &element{name: token.Name.Local, file: file, line: line}
			if top == maxDepth {
				return nil, e.errorf("elements are nested more than %d deep", maxDepth)
			}
			for _, a := range token.Attr {
				if a.Name.Space == "" {
					e.attributes = append(e.attributes, attribute{name: a.Name.Local, value: strings.TrimSpace(a.Value)})
				}
			}
			open[top].children = append(open[top].children, e)
			open, texts = append(open, e), append(texts, nil)
		case xml.CharData:
			texts[top] = append(texts[top], token...)
		case xml.EndElement:
			open[top].text = string(bytes.TrimSpace(texts[top]))
			open, texts = open[:top], texts[:top]
		}
	}
	if len(document.children) == 0 {
		return nil, &Error{file, 1, "the file holds no XML element"}
	}
	if len(document.children) > 1 {
		return nil, document.children[1].errorf("the file has a second root element")
	}
	return document.children[0], nil
}

func decodeDeclared(label string, input io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf-16") {
		// The declaration was legible, so the byte order mark has done the work.
		return input, nil
	}
	declared, err := htmlindex.Get(label)
	if err != nil {
		return nil, err
	}
	return declared.NewDecoder().Reader(input), nil
}

func (e *element) errorf(format string, args ...any) error {
	return &Error{e.file, e.line, fmt.Sprintf(format, args...)}
}
