package domain

import (
	"context"
	"strings"

	"terraform-provider-rh/internal/api"
)

// Log fetches a part of a component's output from its node.
func (d *Domain) Log(ctx context.Context, query api.LogQuery) (api.LogChunk, error) {
	if !api.ValidName(query.Waveform) || !api.ValidPartName(query.Component) && !api.ValidName(strings.TrimPrefix(query.Component, hostName(""))) {
		return api.LogChunk{}, api.Errorf(api.CodeInvalid, "%.80q and %.80q are not the names of a waveform and a component", query.Waveform, query.Component)
	}
	if query.Node == "" {
		if query.Node, query.Component = d.logOf(ctx, query.Waveform, query.Component); query.Node == "" {
			return api.LogChunk{}, api.Errorf(api.CodeNotFound,
				"the domain has no waveform %s with a component %s. Write a replica as NAME[0]. For one that is gone, name the node that it ran on with --node", query.Waveform, query.Component)
		}
	}
	if query.After != nil && query.After.Node != query.Node {
		query.After, query.Lines = nil, -1 // it has moved
	}
	patience := answerWait
	if query.Wait {
		patience += api.LogWait
	}
	answer, err := d.ask(ctx, query.Node, api.Query{Log: &query}, patience)
	switch {
	case err != nil:
	case answer.NoLog:
		err = api.Errorf(api.CodeNotFound, "%s of %s has no log on %s", query.Component, query.Waveform, query.Node).ForNow()
	case answer.Failure != "":
		err = api.Errorf(api.CodeInternal, "%s cannot read the log: %s", query.Node, api.Printable(answer.Failure))
	}
	answer.Log.End.Node = query.Node
	return answer.Log, err
}

// logOf says where a component writes: a shared library to the log of its host.
func (d *Domain) logOf(ctx context.Context, waveform, component string) (node, log string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitFirstReports(ctx)
	if w := d.waveforms.rows[waveform]; w != nil {
		if in := w.foremost()[component]; in != nil {
			return in.Node, w.processOf(in).Component
		}
	}
	return "", component
}
