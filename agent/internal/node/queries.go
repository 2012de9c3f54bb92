package node

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"sync"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const logPoll = 100 * time.Millisecond

func (n *Node) answerQueries(ctx context.Context) {
	for ctx.Err() == nil {
		queries, err := n.Domain.Queries(ctx)
		if err != nil {
			wait.For(ctx, retryPause)
		}
		for _, q := range queries {
			// If the answer does not arrive, the domain tells its caller so.
			n.running.Go(func() { _ = n.Domain.Answer(ctx, q.ID, n.answer(ctx, q)) })
		}
	}
}

func (n *Node) answer(ctx context.Context, q api.Query) api.Answer {
	if q.Search != nil {
		sightings, err := n.search(ctx, *q.Search)
		if err != nil {
			return api.Answer{Failure: err.Error()}
		}
		return api.Answer{Sightings: sightings}
	}
	if q.Log == nil {
		answer := api.Answer{Usage: n.usage(q.UsageOf)}
		n.askComponents(ctx, q, &answer)
		return answer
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

// askComponents reads properties and ports, of all the components at once so
// that one which hangs costs only its own.
func (n *Node) askComponents(ctx context.Context, q api.Query, answer *api.Answer) {
	answer.Values, answer.Ports = map[string]map[string]json.RawMessage{}, map[string]map[string]string{}
	var asking sync.WaitGroup
	var mu sync.Mutex
	for _, o := range n.allOwners() {
		r := o.snapshot()
		if r.Status.IOR == "" || q.Values[r.ID] == nil && q.Ports[r.ID] == nil {
			continue
		}
		asking.Go(func() {
			ports := map[string]string{}
			_ = within(ctx, releaseTimeout, func(ctx context.Context) error {
				for _, name := range q.Ports[r.ID] {
					reference, _ := port(ctx, api.Plug{Reference: r.Status.IOR, Port: name})
					ports[name] = string(reference)
				}
				return nil
			})
			values, err := r.query(ctx, q.Values[r.ID])
			mu.Lock()
			defer mu.Unlock()
			if answer.Ports[r.ID] = ports; err != nil {
				answer.Failure = err.Error()
			} else {
				answer.Values[r.ID] = values
			}
		})
	}
	asking.Wait()
}

func (n *Node) readLog(ctx context.Context, q api.LogQuery) (api.LogChunk, error) {
	log := n.logs.Of(q.Waveform, q.Component)
	for deadline := time.Now().Add(api.LogWait); ; wait.For(ctx, logPoll) {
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
		case r.Waveform != waveform && waveform != api.EveryWaveform:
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
