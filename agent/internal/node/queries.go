package node

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"sync"

	"terraform-provider-rh/agent/internal/node/discover"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

func (n *Node) answerQueries(ctx context.Context) {
	for ctx.Err() == nil {
		queries, err := n.line.Queries(ctx)
		if err != nil {
			wait.For(ctx, retryPause)
		}
		for _, q := range queries {
			if q.Stream != nil {
				n.running.Go(func() { n.answerWithStream(ctx, q) })
				continue
			}
			// If the answer does not arrive, the domain tells its caller so.
			n.running.Go(func() { _ = n.line.Answer(ctx, q.ID, n.answer(ctx, q)) })
		}
	}
}

func (n *Node) answer(ctx context.Context, q nodeapi.Query) nodeapi.Answer {
	if q.Probes != nil {
		return nodeapi.Answer{Probes: n.probePorts(ctx, q.Probes)}
	}
	if q.Flows != nil {
		return nodeapi.Answer{Flows: n.measureFlows(ctx, q.Flows)}
	}
	if q.Channels {
		return nodeapi.Answer{Channels: n.corba.Channels.Channels()}
	}
	if q.Search != nil {
		var radios api.NodeRadios
		var listing sync.WaitGroup
		if q.ListRadios != nil {
			listing.Go(func() { radios = n.listRadios(ctx, q.ListRadios.RadioEnv) })
		}
		answer := n.search(ctx, *q.Search)
		listing.Wait()
		answer.Radios = radios
		if q.ListRadios != nil {
			answer.Providers = n.Machine.ResourceProviders(n.currentFacts().Topology.MemoryMB)
		}
		return answer
	}
	if q.Hardware != nil {
		n.checkHardware(ctx, *q.Hardware)
		return nodeapi.Answer{}
	}
	if q.Call != nil {
		return n.call(ctx, *q.Call)
	}
	if q.Log == nil {
		answer := nodeapi.Answer{Usage: n.usage(q.UsageOf)}
		n.askComponents(ctx, q, &answer)
		return answer
	}
	chunk, err := n.readLog(ctx, *q.Log)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nodeapi.Answer{NoLog: true}
	case err != nil:
		return nodeapi.Answer{Failure: err.Error()}
	}
	return nodeapi.Answer{Log: chunk}
}

func (n *Node) search(ctx context.Context, q nodeapi.Search) nodeapi.Answer {
	processes, err := n.processes()
	if err != nil {
		return nodeapi.Answer{Failure: err.Error()}
	}
	machine := discover.Node{Boot: n.Facts.Machine, Account: n.Account, Topology: n.currentFacts().Topology, Processes: processes}
	return nodeapi.Answer{Sightings: machine.Search(ctx, q)}
}

// askComponents reads properties and ports, of all the components at once so
// that one which hangs costs only its own.
func (n *Node) askComponents(ctx context.Context, q nodeapi.Query, answer *nodeapi.Answer) {
	answer.Values, answer.Ports = map[string]map[string]json.RawMessage{}, map[string]map[string]string{}
	var asking sync.WaitGroup
	var mu sync.Mutex
	for _, in := range n.allInstances() {
		r := in.record()
		if r.Status.IOR == "" || q.Values[r.ID] == nil && q.Ports[r.ID] == nil {
			continue
		}
		asking.Go(func() {
			reading, err := in.driver.Query(ctx, r, q.Values[r.ID], q.Ports[r.ID])
			mu.Lock()
			defer mu.Unlock()
			answer.Ports[r.ID] = reading.Ports
			if err != nil {
				answer.Failure = err.Error()
			} else {
				answer.Values[r.ID] = reading.Values
			}
		})
	}
	asking.Wait()
}

func (n *Node) readLog(ctx context.Context, q api.LogQuery) (api.LogChunk, error) {
	if q.ListReplicas {
		return api.LogChunk{Replicas: n.logs.Replicas(q.Waveform, q.Component)}, nil
	}
	log := n.logs.Of(q.Waveform, q.Component)
	if !q.Wait || q.After == nil {
		return log.Read(q)
	}
	ctx, cancel := context.WithTimeout(ctx, api.LogWait)
	defer cancel()
	return log.Follow(ctx, q)
}

// usage leaves out an instance that should have a process and has none.
func (n *Node) usage(waveform string) map[string]api.Usage {
	usages := map[string]api.Usage{}
	for _, in := range n.allInstances() {
		in.mu.Lock()
		r, p, read := in.machine.Record(), in.process, in.reading
		in.mu.Unlock()
		switch state := r.Status.State; {
		case r.Waveform != waveform && waveform != nodeapi.EveryWaveform:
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
