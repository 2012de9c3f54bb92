package api

import "time"

// LogWait is how long a node holds a LogQuery with Wait before it answers with nothing.
const LogWait = 10 * time.Second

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
