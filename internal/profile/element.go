package profile

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// all returns the children with any of the names, in document order.
func (e *element) all(names ...string) []*element {
	if e == nil {
		return nil
	}
	var found []*element
	for _, child := range e.children {
		if slices.Contains(names, child.name) {
			child.seen = true
			found = append(found, child)
		}
	}
	return found
}

// child returns the first with any of the names.
func (e *element) child(names ...string) *element {
	if e == nil {
		return nil
	}
	for _, child := range e.children {
		if slices.Contains(names, child.name) {
			child.seen = true
			return child
		}
	}
	return nil
}

// content returns a name or a path, without the white space around it.
func (e *element) content() string {
	if e == nil {
		return ""
	}
	return strings.TrimSpace(e.text)
}

// attr returns a name, a path or a number, without the white space around it.
func (e *element) attr(name string) string {
	value, _ := e.lookUp(name)
	return strings.TrimSpace(value)
}

// value returns the value attribute, in which white space counts.
func (e *element) value() string {
	value, _ := e.lookUp("value")
	return value
}

func (e *element) lookUp(name string) (string, bool) {
	if e != nil {
		for i := range e.attributes {
			if a := &e.attributes[i]; a.name == name {
				a.seen = true
				return a.value, true
			}
		}
	}
	return "", false
}

func (e *element) required(name string) (string, error) {
	if value := e.attr(name); value != "" {
		return value, nil
	}
	return "", e.errorf("<%s> has no %s", e.name, name)
}

// flag reads an XML Schema boolean.
func (e *element) flag(name string) bool {
	set, _ := strconv.ParseBool(e.attr(name))
	return set
}

// number reads the value attribute.
func (e *element) number() (float64, error) {
	number, ok := finite(e.attr("value"))
	if !ok {
		return 0, e.errorf("the value %.80q is not a number", e.attr("value"))
	}
	return number, nil
}

func finite(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// skip spares all that e holds from remarks.
func (e *element) skip() {
	if e != nil {
		e.seen, e.skipped = true, true
	}
}
