package node

import (
	"context"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/process"
)

// bootDelays says how long each instance that ran before a reboot waits, so that
// those of a waveform come back in their start_order.
func bootDelays(records []record, boot string) map[string]time.Duration {
	rebooted := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return !r.Launched || r.Boot == boot })
	orders := map[string][]int64{}
	for _, r := range rebooted {
		if i, known := slices.BinarySearch(orders[r.Waveform], r.Policy.StartOrder); !known {
			orders[r.Waveform] = slices.Insert(orders[r.Waveform], i, r.Policy.StartOrder)
		}
	}
	delays := map[string]time.Duration{}
	for _, r := range rebooted {
		delays[r.ID] = time.Duration(slices.Index(orders[r.Waveform], r.Policy.StartOrder)) * r.Policy.SettleTime
	}
	return delays
}

// recover takes over the process that an earlier agent launched.
func (o *owner) recover(ctx context.Context) {
	r := o.snapshot()
	if !r.Launched {
		return
	}
	id := r.Process
	if r.Boot != o.node.Facts.Machine {
		id = process.Identity{}
	} else if id.PID == 0 {
		var err error
		for id, err = o.node.tracker.Find(r.ID); err != nil && ctx.Err() == nil; id, err = o.node.tracker.Find(r.ID) {
			o.log("cannot look for the component's process", "error", err)
			pause(ctx, maxBackoff)
		}
	}
	o.watch(o.node.tracker.Adopt(id, r.ID, r.Cgroup))
}
