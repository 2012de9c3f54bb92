package profile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The limits on one file. REDHAWK's own profiles are far below them.
const (
	maxFileSize = 8 << 20
	maxDepth    = 32
)

// element is a node of a document. Its methods accept nil, which is an element
// that is absent, and note what was asked for, so that the rest can be remarked on.
type element struct {
	name string
	// text is as it was written, with its white space, as is an attribute's value.
	text       string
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
	text, err := decodeText(content)
	if err != nil {
		return nil, &Error{file, 1, err.Error()}
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	document := &element{}
	open, texts := []*element{document}, [][]byte{nil}
	for {
		line, _ := decoder.InputPos()
		offset := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, &Error{file, syntax.Line, syntaxCause(syntax)}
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
			e.attributes = attributesOf(token, text[offset:decoder.InputOffset()])
			open[top].children = append(open[top].children, e)
			open, texts = append(open, e), append(texts, nil)
		case xml.CharData:
			texts[top] = append(texts[top], token...)
		case xml.EndElement:
			open[top].text = string(texts[top])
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

func syntaxCause(syntax *xml.SyntaxError) string {
	if syntax.Msg == "invalid UTF-8" {
		return "the text is not UTF-8; save the file as UTF-8, or name its encoding in the XML declaration"
	}
	return "not well-formed XML: " + syntax.Msg
}

var toSpaces = strings.NewReplacer("\n", " ", "\t", " ")

// attributesOf returns the attributes of a start tag, whose source is given too.
// In XML a line end or a tab in a value is a space, unless it is written as a
// reference such as &#10;. The decoder does not tell the two apart, so a tag that has
// either is decoded again with spaces for the literal ones.
func attributesOf(tag xml.StartElement, source string) []attribute {
	if slices.ContainsFunc(tag.Attr, func(a xml.Attr) bool { return strings.ContainsAny(a.Value, "\n\t") }) {
		// This cannot fail, as the tag has been decoded once.
		token, _ := xml.NewDecoder(strings.NewReader(toSpaces.Replace(source))).RawToken()
		tag, _ = token.(xml.StartElement)
	}
	var attributes []attribute
	for _, a := range tag.Attr {
		if a.Name.Space == "" {
			attributes = append(attributes, attribute{name: a.Name.Local, value: a.Value})
		}
	}
	return attributes
}

func (e *element) errorf(format string, args ...any) error {
	return &Error{e.file, e.line, fmt.Sprintf(format, args...)}
}
