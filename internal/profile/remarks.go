package profile

import (
	"cmp"
	"fmt"
	"slices"
)

// These only describe, to people or to editors, and have no effect in REDHAWK either.
var (
	describingElements = []string{
		"description", "title", "author", "compiler", "programminglanguage", "humanlanguage", "runtime", "units", "enumerations",
	}
	describingAttributes = []string{"id", "name", "type", "version", "aepcompliance", "xmlns"}
)

func (r *reader) remark(at *element, format string, args ...any) {
	r.remarks = append(r.remarks, Remark{File: at.file, Line: at.line, Text: fmt.Sprintf(format, args...)})
}

func (r *reader) remarkRoutinely(at *element, format string, args ...any) {
	r.remark(at, format, args...)
	r.remarks[len(r.remarks)-1].Routine = true
}

// dismiss makes one remark stand for all that the element holds.
func (r *reader) dismiss(at *element, format string, args ...any) {
	at.skip()
	r.remark(at, format, args...)
}

// finalRemarks adds one for everything that no reader asked for, and puts them in order.
func (r *reader) finalRemarks() []Remark {
	for _, root := range r.documents {
		r.remarkUnseen(root)
	}
	slices.SortFunc(r.remarks, func(a, b Remark) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Text, b.Text))
	})
	return slices.Compact(r.remarks)
}

func (r *reader) remarkUnseen(e *element) {
	if e.skipped {
		return
	}
	for _, a := range e.attributes {
		if !a.seen && !slices.Contains(describingAttributes, a.name) {
			r.remark(e, "the attribute %s of <%s> has no effect here", a.name, e.name)
		}
	}
	for _, child := range e.children {
		if child.seen {
			r.remarkUnseen(child)
		} else if !slices.Contains(describingElements, child.name) {
			r.remark(child, "<%s> in <%s> has no effect here", child.name, e.name)
		}
	}
}
