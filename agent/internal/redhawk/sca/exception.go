package sca

import (
	"strings"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// maxExceptionText keeps a component's complaint fit for a status or a log.
const maxExceptionText = 2000

// Exception is an operation's refusal, as opposed to a failure to reach it.
type Exception struct {
	Name       string // such as InvalidConfiguration
	Message    string
	Properties []string // the ids of those at fault
}

func (e *Exception) Error() string {
	text := e.Name
	if len(e.Properties) > 0 {
		text += " (" + strings.Join(e.Properties, ", ") + ")"
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	if len(text) > maxExceptionText {
		text = text[:maxExceptionText] + "..."
	}
	return strings.ToValidUTF8(text, "?")
}

// readException returns as much as it can read. If the members are malformed, the name is still of use.
func readException(raised *giop.UserException) *Exception {
	e, d := &Exception{Name: raised.Error()}, raised.Members
	var parts []string
	switch strings.TrimSuffix(strings.TrimPrefix(raised.ID, "IDL:"), ":1.0") {
	case "CF/PropertySet/InvalidConfiguration":
		e.Message = d.Text()
		fallthrough
	case "CF/PropertySet/PartialConfiguration", "CF/UnknownProperties",
		"CF/ExecutableDevice/InvalidParameters", "CF/ExecutableDevice/InvalidOptions":
		for _, property := range ReadValues(d) {
			e.Properties = append(e.Properties, property.ID)
		}
	case "CF/Resource/StartError", "CF/Resource/StopError", "CF/InvalidFileName",
		"CF/ExecutableDevice/ExecuteFail", "CF/ExecutableDevice/InvalidProcess":
		d.Ulong() // an error number, which components choose carelessly
		e.Message = d.Text()
	case "CF/Port/InvalidPort":
		d.Ushort() // likewise
		e.Message = d.Text()
	case "CF/Device/InvalidState", "CF/Device/InvalidCapacity":
		e.Message = d.Text()
	case "CF/LifeCycle/InitializeError", "CF/LifeCycle/ReleaseError":
		d.Sequence(func() { parts = append(parts, d.Text()) })
		e.Message = strings.Join(parts, "; ")
	case "omg.org/CosNaming/NamingContext/NotFound":
		d.Ulong() // the reason
		e.Message = "nothing is bound to " + strings.Join(ReadName(d), "/")
	}
	return e
}
