package core

import (
	"cmp"
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Flows has the nodes measure the connections of a waveform, or with "" those of all.
func (c *Core) Flows(waveform string) (inquiry Inquiry[[]api.Flow], err error) {
	waveforms := c.State.Waveforms.Rows
	if waveform != "" {
		if waveforms[waveform] == nil {
			return inquiry, api.Errorf(api.CodeNotFound, "the domain has no waveform named %.80q", waveform)
		}
		waveforms = map[string]*state.Waveform{waveform: waveforms[waveform]}
	}
	survey := &flowSurvey{db: c.State, queries: map[string]nodeapi.Query{}}
	for _, w := range api.Sorted(waveforms) {
		if v := cmp.Or(w.Target(), w.Current); v != nil {
			survey.addSockets(w, v)
			survey.addWires(w, v)
		}
	}
	return Inquiry[[]api.Flow]{Queries: survey.queries, Conclude: survey.conclude}, nil
}

// flowSurvey has the questions for the nodes, and the flows that their answers are to fill in.
type flowSurvey struct {
	db      *state.DB
	queries map[string]nodeapi.Query
	flows   []*surveyedFlow
	probes  []*flowProbe
}

// surveyedFlow has either streams, or the probe of a CORBA connection with its ends.
type surveyedFlow struct {
	api.Flow
	streams  []surveyedStream
	wire     *flowProbe
	from, to api.FlowEnd
}

// flowProbe is one question for a node. It gets readings, or else a failure.
type flowProbe struct {
	api.FlowEnd
	index    int
	readings []nodeapi.SocketReading
	failure  string
}

// ask adds a question for the node of an end. One without a node has no process, and so gets no readings.
func (s *flowSurvey) ask(end api.FlowEnd, question nodeapi.FlowProbe) *flowProbe {
	query := s.queries[end.Node]
	probe := &flowProbe{FlowEnd: end, index: len(query.Flows)}
	if end.Node != "" {
		query.Flows = append(query.Flows, question)
		s.queries[end.Node], s.probes = query, append(s.probes, probe)
	}
	return probe
}

// askInstance adds a question about the running instance of a part.
func (s *flowSurvey) askInstance(w *state.Waveform, part string, question nodeapi.FlowProbe) *flowProbe {
	end := api.FlowEnd{Part: part}
	if in := w.Live(part); in != nil {
		end.Node, question.Instance = in.Node, in.ID
	}
	return s.ask(end, question)
}

func (s *flowSurvey) addSockets(w *state.Waveform, v *state.Version) {
	connections := v.Spec.PlainConnections()
	var flow *surveyedFlow
	for _, stream := range v.Spec.Streams() {
		c, l := connections[stream.Connection], v.ListenerOf(stream.Key)
		listening := v.SocketEnd(stream.Key, c, true)
		if flow == nil || flow.Connection != stream.Connection {
			flow = &surveyedFlow{Flow: api.Flow{Waveform: w.Name, Connection: stream.Connection, Protocol: listening.Protocol, From: c.From, To: c.To}}
			s.flows = append(s.flows, flow)
		}
		listener := api.FlowEnd{Part: cmp.Or(stream.Listener, v.Peers[stream.Key].Part), Node: l.Node, Address: l.Address()}
		surveyed := surveyedStream{end: listening, shared: stream.Crosses, listener: s.ask(listener, nodeapi.FlowProbe{End: listening})}
		for _, part := range stream.Dialers {
			surveyed.dialers = append(surveyed.dialers, s.askInstance(w, part, nodeapi.FlowProbe{End: v.SocketEnd(stream.Key, c, false)}))
		}
		flow.streams = append(flow.streams, surveyed)
	}
}

// addWires asks the node that has made each CORBA connection, since it reaches both ends.
func (s *flowSurvey) addWires(w *state.Waveform, v *state.Version) {
	names := v.Spec.LinkNames()
	for _, link := range v.Spec.Links() {
		s.flows = append(s.flows, &surveyedFlow{
			Flow: api.Flow{Waveform: w.Name, Connection: names[link.Key], Protocol: api.ProtocolCORBA, From: describeEnd(link.Uses), To: describeEnd(link.Provides)},
			wire: s.askInstance(w, v.Spec.Assembly.MakerOf(link), nodeapi.FlowProbe{Wire: link.Key}),
			from: s.db.FlowEndOf(v, link.Uses), to: s.db.FlowEndOf(v, link.Provides),
		})
	}
}

// describeEnd withholds a reference, which is all that it takes to control an object.
func describeEnd(end api.End) string {
	name := cmp.Or(end.Component, end.Request, end.Service, end.ServiceType, end.Manager, "object")
	switch {
	case end.Waveform != "":
		return end.Label()
	case end.Channel != "":
		return "channel:" + end.Channel
	case end.Port == "":
		return name
	}
	return name + "." + end.Port
}

func (s *flowSurvey) conclude(answers map[string]nodeapi.Answer) ([]api.Flow, error) {
	for _, probe := range s.probes {
		switch answer := answers[probe.Node]; {
		case answer.Failure != "":
			probe.failure = answer.Failure
		case probe.index >= len(answer.Flows):
			probe.failure = fmt.Sprintf("the agent on %s is too old to measure flows", probe.Node)
		default:
			probe.readings = answer.Flows[probe.index]
		}
	}
	flows := make([]api.Flow, 0, len(s.flows))
	for _, flow := range s.flows {
		for _, stream := range flow.streams {
			flow.Paths = append(flow.Paths, stream.paths()...)
		}
		if flow.wire != nil {
			reading := flow.wire.only()
			flow.from.Address, flow.to.Address = reading.Local, reading.Remote
			flow.Paths = []api.FlowPath{{From: flow.from, To: flow.to, FlowReading: reading.FlowReading}}
		}
		flow.FlowReading = sumOfPaths(flow.Paths)
		flows = append(flows, flow.Flow)
	}
	return flows, nil
}

// only returns the reading of a probe that has at most one.
func (p *flowProbe) only() nodeapi.SocketReading {
	if len(p.readings) > 0 {
		return p.readings[0]
	}
	if p.failure != "" {
		return nodeapi.SocketReading{FlowReading: api.FlowReading{State: api.FlowUnknown, Note: p.failure}}
	}
	return nodeapi.SocketReading{FlowReading: api.FlowReading{State: api.FlowUnconnected, BytesPerSecond: new(0.0)}}
}

func sumOfPaths(paths []api.FlowPath) api.FlowReading {
	sum := paths[0].FlowReading
	for _, path := range paths[1:] {
		if slices.Index(api.FlowStates, path.State) < slices.Index(api.FlowStates, sum.State) {
			sum.State = path.State
		}
		sum.BytesPerSecond, sum.BacklogBytes = plus(sum.BytesPerSecond, path.BytesPerSecond), plus(sum.BacklogBytes, path.BacklogBytes)
		sum.Drops, sum.Note = plus(sum.Drops, path.Drops), cmp.Or(sum.Note, path.Note)
	}
	return sum
}

// plus adds what was measured of two values.
func plus[T int64 | float64](a, b *T) *T {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}
