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
	// Times asks for the chunk's Stamps.
	Times bool `json:"times,omitempty"`
	// ListReplicas asks only for the Replicas of the component, each of which has a log of its own.
	ListReplicas bool `json:"list_replicas,omitempty"`
}

// LogChunk is a part of a log.
type LogChunk struct {
	Text []byte    `json:"text"`
	End  LogCursor `json:"end"`
	// Gap is set if something before Text was cut off unread, and Remaining is how
	// many bytes follow it.
	Gap       bool  `json:"gap,omitempty"`
	Remaining int64 `json:"remaining,omitempty"`
	// Stamps are in order. MoreStamps is set if the chunk ends where it does because they were too many.
	Stamps     []LogStamp `json:"stamps,omitempty"`
	MoreStamps bool       `json:"more_stamps,omitempty"`
	Replicas   []string   `json:"replicas,omitempty"`
}

// LogStamp gives the time at which the text from At to the next stamp was written. With a Mark
// it says instead what happened at that place and time, such as a launch or an exit.
type LogStamp struct {
	// At counts bytes from the start of the chunk's Text.
	At   int       `json:"at"`
	Time time.Time `json:"time"`
	Mark string    `json:"mark,omitempty"`
}

// LogCursor is a place in a log that stays right when the log's start is cut off.
type LogCursor struct {
	Node   string `json:"node"`
	Offset int64  `json:"offset"`
	// Marks is how many of the marks at Offset have been read.
	Marks int `json:"marks,omitempty"`
	// Cut is how much the agent process that Epoch names had cut off by then.
	Cut   int64  `json:"cut"`
	Epoch string `json:"epoch"`
}
