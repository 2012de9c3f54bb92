package node

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"terraform-provider-rh/internal/api"
)

const logPoll = 100 * time.Millisecond

func (n *Node) answerQueries(ctx context.Context) {
	for ctx.Err() == nil {
		queries, err := n.Domain.Queries(ctx)
		if err != nil {
			pause(ctx, retryPause)
		}
		for _, q := range queries {
			// If the answer does not arrive, the domain tells its caller so.
			n.running.Go(func() { _ = n.Domain.Answer(ctx, q.ID, n.answer(ctx, q)) })
		}
	}
}

func (n *Node) answer(ctx context.Context, q api.Query) api.Answer {
	if q.Log == nil {
		return api.Answer{Usage: n.usage(q.UsageOf)}
	}
	chunk, err := n.readLog(ctx, *q.Log)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return api.Answer{NoLog: true}
	case err != nil:
		return api.Answer{Failure: err.Error()}
	}
	return api.Answer{Log: chunk}
}

func (n *Node) readLog(ctx context.Context, q api.LogQuery) (api.LogChunk, error) {
	log := n.logs.Of(q.Waveform, q.Component)
	for deadline := time.Now().Add(api.LogWait); ; pause(ctx, logPoll) {
		chunk, err := log.Read(q.After, q.Lines)
		if err != nil || len(chunk.Text) > 0 || !q.Wait || q.After == nil || time.Now().After(deadline) || ctx.Err() != nil {
			return chunk, err
		}
	}
}

// usage leaves out an instance that should have a process and has none.
func (n *Node) usage(waveform string) map[string]api.Usage {
	usages := map[string]api.Usage{}
	for _, o := range n.allOwners() {
		o.mu.Lock()
		r, p, read := o.record, o.process, o.reading
		o.mu.Unlock()
		switch state := r.Status.State; {
		case r.Waveform != waveform:
		case p != nil:
			if read.Processes == 0 {
				read.Usage = p.Usage() // it is newer than the last sample
			}
			usages[r.ID] = api.Usage{
				Cores: read.cores, MemoryMB: float64(read.ResidentBytes) / (1 << 20),
				Processes: read.Processes, Threads: read.Threads, Files: p.OpenFiles(),
			}
		case state == api.StateStaged || state == api.StateFinished:
			usages[r.ID] = api.Usage{}
		}
	}
	return usages
}
