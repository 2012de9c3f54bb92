package api

import (
	"encoding/json"
	"time"
)

// LogWait is how long a node holds a LogQuery with Wait before it answers with nothing.
const LogWait = 10 * time.Second

// EveryWaveform stands for all in UsageOf. No waveform has this name.
const EveryWaveform = "*"

// Query is a question from the domain to a node. Nodes poll for these, so that
// the domain never has to reach one.
type Query struct {
	ID string `json:"id"`
	// UsageOf names a waveform.
	UsageOf string    `json:"usage_of,omitempty"`
	Log     *LogQuery `json:"log,omitempty"`
	Search  *Search   `json:"search,omitempty"`
	// Values lists, by instance, the ids of properties to read, and Ports the
	// names of ports to get.
	Values map[string][]string `json:"values,omitempty"`
	Ports  map[string][]string `json:"ports,omitempty"`
}

// Answer is a node's reply to a Query.
type Answer struct {
	// Usage is by instance, and lacks one that cannot be measured.
	Usage     map[string]Usage `json:"usage,omitempty"`
	Log       LogChunk         `json:"log,omitzero"`
	Sightings []Sighting       `json:"sightings,omitempty"`
	// Values and Ports are by instance too, and lack what could not be had.
	Values map[string]map[string]json.RawMessage `json:"values,omitempty"`
	Ports  map[string]map[string]string          `json:"ports,omitempty"`
	// NoLog is set if there is none. Failure says why something could not be read.
	NoLog   bool   `json:"no_log,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// LogQuery asks for a part of a component's output.
type LogQuery struct {
	Waveform  string `json:"waveform"`
	Component string `json:"component"`
	// Node is needed only for a component that the domain no longer has there.
	Node string `json:"node,omitempty"`
	// After is the end of the last chunk. Without it the last Lines are read, or
	// all if that is negative.
	After *LogCursor `json:"after,omitempty"`
	Lines int        `json:"lines"`
	Wait  bool       `json:"wait,omitempty"`
}

// LogChunk is a part of a log.
type LogChunk struct {
	Text []byte    `json:"text"`
	End  LogCursor `json:"end"`
	// Gap is set if something before Text was cut off unread, and Remaining is how
	// many bytes follow it.
	Gap       bool  `json:"gap,omitempty"`
	Remaining int64 `json:"remaining,omitempty"`
}

// LogCursor is a place in a log that stays right when the log's start is cut off.
type LogCursor struct {
	Node   string `json:"node"`
	Offset int64  `json:"offset"`
	// Cut is how much the agent process that Epoch names had cut off by then.
	Cut   int64  `json:"cut"`
	Epoch string `json:"epoch"`
}
