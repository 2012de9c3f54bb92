package api

import (
	"slices"
	"strings"
)

// Call is a CORBA operation on a component, or on one of its ports. The component's node makes it.
type Call struct {
	Component string `json:"component"`
	Port      string `json:"port,omitempty"`
	Operation string `json:"operation"`
	// Arguments are little-endian CDR.
	Arguments []byte `json:"arguments,omitempty"`
}

// CallReply is the CDR of a Call's results, or if Raised is set, of a user exception.
type CallReply struct {
	Body      []byte `json:"body,omitempty"`
	BigEndian bool   `json:"big_endian,omitempty"`
	Raised    bool   `json:"raised,omitempty"`
	// SystemException is the name of one, such as BAD_OPERATION, in place of a Body.
	SystemException string `json:"system_exception,omitempty"`
}

// CallEffect is what an operation does, which decides who may call it.
type CallEffect int

// The effects. An operation that is not known to have one of the first three is never passed on, since it
// could change a deployment behind the domain's back, or give away a reference to another's component.
const (
	CallRefused CallEffect = iota
	CallReads
	CallSetsLogLevel
	CallSendsData
)

var (
	componentReads = []string{
		"query", "getPortSet", "_get_started", "_get_log_level", "getLogLevel", "getNamedLoggers", "getLogConfig",
		"_get_usageState", "_get_adminState", "_get_operationalState",
	}
	portReads = []string{"_get_statistics", "_get_state", "_get_activeSRIs", "_get_rf_flow_id", "_get_rfinfo_pkt"}
)

// Effect returns that of the call.
func (c Call) Effect() CallEffect {
	switch op, onPort := c.Operation, c.Port != ""; {
	case !onPort && slices.Contains(componentReads, op), onPort && (slices.Contains(portReads, op) || strings.HasPrefix(op, "getTuner")):
		return CallReads
	case !onPort && (op == "_set_log_level" || op == "setLogLevel" || op == "resetLog"):
		return CallSetsLogLevel
	case onPort && (op == "pushSRI" || op == "pushPacket"):
		return CallSendsData
	}
	return CallRefused
}
