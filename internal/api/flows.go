package api

import "encoding/json"

// FlowState says whether data moves on a connection.
type FlowState string

// The states. A connection with several paths has the first of these that any path has.
const (
	// FlowBlocked means that data waits, and the receiver does not read it.
	FlowBlocked FlowState = "blocked"
	FlowFlowing FlowState = "flowing"
	FlowIdle    FlowState = "idle"
	// FlowUnknown means that it cannot be measured. A Note says why.
	FlowUnknown     FlowState = "unknown"
	FlowUnconnected FlowState = "unconnected"
)

// FlowStates lists them in that order.
var FlowStates = []FlowState{FlowBlocked, FlowFlowing, FlowIdle, FlowUnknown, FlowUnconnected}

// Flow is what a connection or an external port carried during the second after it was asked for.
type Flow struct {
	Waveform string `json:"waveform"`
	// Connection is the Name of its Edge.
	Connection string `json:"connection"`
	Protocol   string `json:"protocol"`
	// From and To are the ends as a configuration writes them. The open end of an external port is empty.
	From string `json:"from"`
	To   string `json:"to"`
	// FlowReading sums up the Paths.
	FlowReading
	// Paths has one for each pair of TCP sockets, each UDP receiver, or the one CORBA connection.
	Paths []FlowPath `json:"paths"`
}

// FlowPath is the part of a Flow between one sender and one receiver.
type FlowPath struct {
	From FlowEnd `json:"from"`
	To   FlowEnd `json:"to"`
	FlowReading
}

// FlowEnd is one end of a path, as far as it is known.
type FlowEnd struct {
	// Part is the component or the replica.
	Part string `json:"part,omitempty"`
	Node string `json:"node,omitempty"`
	// Address is HOST:PORT of its socket, or of its ORB.
	Address string `json:"address,omitempty"`
}

// FlowReading is a measurement. What could not be measured is nil.
type FlowReading struct {
	State          FlowState `json:"state"`
	BytesPerSecond *float64  `json:"bytes_per_second" jsonschema_extras:"nullable=true"`
	// BacklogBytes is what was sent and is not yet read. For UDP it includes the kernel's overhead.
	BacklogBytes *int64 `json:"backlog_bytes,omitempty"`
	// Drops counts the datagrams that a UDP socket has dropped since it was opened.
	Drops *int64 `json:"drops,omitempty"`
	// QueueDepth is how full a BulkIO input port's queue is, from 0 to 1.
	QueueDepth *float64 `json:"queue_depth,omitempty"`
	// SecondsSinceFlush is nil unless that queue has ever overflowed.
	SecondsSinceFlush *float64 `json:"seconds_since_flush,omitempty"`
	// Streams are those at a BulkIO input port. Only who may read the waveform's properties gets them.
	Streams []FlowStream `json:"streams,omitempty"`
	// Note says why something was not measured.
	Note string `json:"note,omitempty"`
}

// FlowStream is the SRI of a BulkIO stream.
type FlowStream struct {
	ID string `json:"id"`
	// SampleRate is 1/xdelta, or 0 if that is no number.
	SampleRate float64                    `json:"sample_rate"`
	Complex    bool                       `json:"complex"`
	Subsize    int32                      `json:"subsize"`
	Blocking   bool                       `json:"blocking"`
	Keywords   map[string]json.RawMessage `json:"keywords,omitempty"`
}
