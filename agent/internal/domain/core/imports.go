package core

import (
	"errors"
	"slices"

	"terraform-provider-rh/agent/internal/domain/adopt"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Discover lists what the domain has, and with search what its nodes could take over.
func (c *Core) Discover(search bool) Inquiry[api.Discovery] {
	discovery := api.Discovery{Importables: c.Finder.ManagedImportables()}
	inquiry := Inquiry[api.Discovery]{Conclude: func(answers map[string]nodeapi.Answer) (api.Discovery, error) {
		if search {
			c.Finder.AddSightings(&discovery, answers)
			discovery.Radios, discovery.Providers = radiosIn(answers), c.providersIn(answers)
		}
		return discovery, nil
	}}
	if search {
		inquiry.Queries = c.Finder.SearchQueries("", nodeapi.Search{})
		c.askForRadios(inquiry.Queries)
	}
	return inquiry
}

// TakenOverAs returns the waveform that was made from the import with a claim, or "".
// decided is false while such a takeover has neither adopted its processes nor given up.
func (c *Core) TakenOverAs(claim string) (name string, decided bool) {
	for _, w := range c.State.Waveforms.Rows {
		if claim != "" && w.Claim == claim {
			if w.Current == nil {
				return "", false
			}
			name = max(name, w.Name)
		}
	}
	return name, true
}

// Find describes the processes that an import id names. It changes nothing, here or on a node.
func (c *Core) Find(request api.FindRequest) (Inquiry[api.Found], error) { return c.find(request, nil) }

func (c *Core) find(request api.FindRequest, properties map[string][]api.Property) (Inquiry[api.Found], error) {
	id, err := api.ParseImportID(request.ID)
	if err != nil {
		return Inquiry[api.Found]{}, err
	}
	return Inquiry[api.Found]{
		Queries: c.Finder.SearchQueries(id.Node, nodeapi.Search{PIDs: id.PIDs, Application: id.Application, Properties: properties}),
		Conclude: func(answers map[string]nodeapi.Answer) (api.Found, error) {
			return c.Finder.Identify(request, id, answers)
		},
	}, nil
}

// InspectTakeover looks again at the processes that a proposal is to take over.
// The result must replace its Takeover before it is previewed or submitted.
func (c *Core) InspectTakeover(p api.Proposal) (Inquiry[*api.Takeover], error) {
	search, err := c.find(p.Takeover.FindRequest, adopt.TakeoverProperties(p.Takeover))
	return Inquiry[*api.Takeover]{Queries: search.Queries, Conclude: func(answers map[string]nodeapi.Answer) (*api.Takeover, error) {
		found, err := search.Conclude(answers)
		if err != nil {
			return nil, adviseImportAgain(err)
		}
		return adopt.MatchTakeover(p, found)
	}}, adviseImportAgain(err)
}

func adviseImportAgain(err error) error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		refusal.Message += ".\n\nNothing was touched. " + api.ImportAgainAdvice
	}
	return err
}

// HasHeardFrom reports whether none of the nodes could run a waveform without the domain's knowing.
func (c *Core) HasHeardFrom(nodes []string, waveform string) bool {
	return !slices.ContainsFunc(nodes, func(node string) bool { return c.Finder.MayRunUnreported(node, waveform) })
}

// FindForgotten describes for an import the components of a waveform that the domain has lost.
// It refuses with api.CodeNotReady while one of the nodes that last had it has yet to report.
func (c *Core) FindForgotten(name string, lastSeenOn []string) (api.Found, error) {
	if i := slices.IndexFunc(lastSeenOn, func(node string) bool { return c.Finder.MayRunUnreported(node, name) }); i >= 0 {
		return api.Found{}, api.Errorf(api.CodeNotReady, "The domain has no record of waveform %s, as after a restore, and has not heard from %s, where it may still run. "+
			"Bring that node back, or make sure that it is off and run: rh-agent forget %[2]s --force", api.Printable(name), api.Printable(lastSeenOn[i]))
	}
	found := api.Found{Waveform: api.WaveformSpec{Name: name, Started: new(false)}, Components: map[string]api.Sighting{}}
	orphans := c.State.OrphansOf(name)
	found.FormerID = state.FormerID(orphans)
	for _, o := range orphans {
		if api.ValidPartName(o.Component) {
			found.Components[o.Component] = api.Sighting{Node: o.Node, Revision: o.Revision}
			*found.Waveform.Started = *found.Waveform.Started || o.Launched() && (o.IOR == "" || o.Started)
		}
	}
	if len(found.Components) == 0 || c.State.Waveforms.Rows[name] != nil {
		return found, api.Errorf(api.CodeNotFound, "no node has components of a waveform %.80q that the domain has lost", name)
	}
	return found, nil
}
