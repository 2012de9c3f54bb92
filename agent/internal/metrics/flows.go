package metrics

import "terraform-provider-rh/internal/api"

var (
	flowState      = gauge("rh_flow_state", "Always 1, with the connection's present state.", "waveform", "connection", "state")
	flowRate       = gauge("rh_flow_bytes_per_second", "What the connection carried in the second of the scrape.", "waveform", "connection")
	flowBacklog    = gauge("rh_flow_backlog_bytes", "What was sent over TCP or UDP and is not yet read.", "waveform", "connection")
	flowDrops      = counter("rh_flow_dropped_datagrams_total", "Datagrams that the receivers' sockets have dropped.", "waveform", "connection")
	flowQueueDepth = gauge("rh_flow_queue_ratio", "How full the queue of the BulkIO input port is, from 0 to 1.", "waveform", "connection")
	flowFlush      = gauge("rh_flow_flush_age_seconds", "Time since the queue of the BulkIO input port last overflowed.", "waveform", "connection")
)

func (s scrape) flow(f api.Flow) {
	s.add(flowState, 1, f.Waveform, f.Connection, string(f.State))
	addMeasured(s, flowRate, f.BytesPerSecond, f)
	addMeasured(s, flowBacklog, f.BacklogBytes, f)
	addMeasured(s, flowDrops, f.Drops, f)
	addMeasured(s, flowQueueDepth, f.QueueDepth, f)
	addMeasured(s, flowFlush, f.SecondsSinceFlush, f)
}

func addMeasured[T int64 | float64](s scrape, series family, value *T, f api.Flow) {
	if value != nil {
		s.add(series, float64(*value), f.Waveform, f.Connection)
	}
}
