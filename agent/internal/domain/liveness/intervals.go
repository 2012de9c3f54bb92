package liveness

import (
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/nodeapi"
)

const (
	// The whole fleet should send at most newsPerSecond reports of measurements that have moved, and
	// quietPerSecond that say nothing new.
	newsPerSecond  = 500
	quietPerSecond = 150
	// longestQuiet bounds the age of a node's measurements.
	longestQuiet = 30 * time.Second
)

// ReceiptFor says how often a node is to report, which is less often in a large fleet. It must be heard three times
// within downAfter. On a line heartbeats see to that, as they cost far less than reports.
func ReceiptFor(nodes int, downAfter time.Duration, onLine bool) (receipt nodeapi.Receipt) {
	turn := time.Duration(nodes) * time.Second
	news, quiet := min(turn/newsPerSecond, downAfter/3), downAfter/5
	if onLine {
		receipt.HeartbeatEvery, quiet = downAfter/3, max(downAfter/2, turn/quietPerSecond)
	}
	receipt.ReportEvery = max(1, int(news/gpp.SamplePeriod))
	receipt.QuietEvery = max(receipt.ReportEvery, int(min(quiet, longestQuiet)/gpp.SamplePeriod))
	return receipt
}
