//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
)

// growthAllowance is how much dearer a piece of work may get in a larger run, and still count as in proportion.
const growthAllowance = 1.5

const sleepingWaveform = `
resource "rh_waveform" %[1]q {
  name        = %[1]q
  settle_time = "1ms"
  components  = { worker = { command = ["/bin/sleep", "86400"] } }
}
`

// benchDestroy measures the CPU time of an agent that is domain and node, while Terraform destroys all its waveforms.
func benchDestroy(ctx context.Context, o options, out *report) error {
	out.row("waveforms\ttime\tthe agent's CPU\tfor each waveform")
	var each []float64
	for _, waveforms := range []int{20, 100, 200, 400} {
		c, err := measureDestroy(ctx, o, waveforms)
		if err != nil {
			return err
		}
		each = append(each, milliseconds(c.agent)/float64(waveforms))
		out.row("%d\t%.2f s\t%.2f s\t%.1f ms", waveforms, c.wall.Seconds(), c.agent.Seconds(), each[len(each)-1])
	}
	out.atMost("the agent's CPU for each of 400, against each of 20", growthAllowance, each[len(each)-1]/each[0])
	return nil
}

func measureDestroy(ctx context.Context, o options, waveforms int) (c cost, err error) {
	progress("destroying %d waveforms", waveforms)
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return c, err
	}
	defer cleanUp(&err)
	d, err := startDomain(ctx, dir, o.agent)
	if err != nil {
		return c, err
	}
	w, err := newWorkspace(d, o.terraform, o.provider)
	if err != nil {
		return c, err
	}
	err = errors.Join(d.admitUnlimited(ctx, founderName), w.configure(forEachWaveform(waveforms, sleepingWaveform)))
	if err != nil {
		return c, err
	}
	_, err = w.run(ctx, "Apply complete", "apply", "-auto-approve")
	if err != nil {
		return c, err
	}
	return w.run(ctx, fmt.Sprintf("%d destroyed", waveforms), "destroy", "-auto-approve")
}
