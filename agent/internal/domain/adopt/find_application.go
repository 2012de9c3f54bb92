package adopt

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// byApplication groups the members of applications by "DOMAIN/CONTEXT".
func byApplication(sightings []api.Sighting) map[string][]api.Sighting {
	groups := map[string][]api.Sighting{}
	for _, s := range sightings {
		if m := s.Member; m != nil {
			groups[m.Domain+"/"+m.Context] = append(groups[m.Domain+"/"+m.Context], s)
		}
	}
	return groups
}

// foundApplication picks the one application that id names.
func foundApplication(id api.ImportID, sightings []api.Sighting, unsearched map[string]string) (api.Found, error) {
	groups := byApplication(slices.DeleteFunc(sightings, func(s api.Sighting) bool {
		return s.Member == nil || id.Domain != "" && s.Member.Domain != id.Domain
	}))
	// "rx_1" is the name of one application, and perhaps the context of another.
	misnamed := func(_ string, members []api.Sighting) bool { return members[0].Member.Application != id.Application }
	if named := maps.Clone(groups); id.Domain == "" {
		maps.DeleteFunc(named, misnamed)
		if len(named) > 0 {
			groups = named
		}
	} else if exact := groups[id.Domain+"/"+id.Application]; exact != nil {
		return gather(exact, unsearched)
	}
	if len(groups) > 1 {
		return api.Found{}, api.Errorf(api.CodeInvalid, "there are several applications named %.80q: %s. Write redhawk/DOMAIN/NAME with one of those",
			id.Application, api.Printable(state.JoinKeys(groups)))
	}
	for _, members := range groups {
		return gather(members, unsearched)
	}
	return api.Found{}, api.Errorf(api.CodeInvalid, "no node runs a component of a REDHAWK application, or a device of a DeviceManager, named %.80q%s. rh-agent discover lists what can be imported",
		id.Application, exceptFor(unsearched))
}

// gather collects the members of an application. It refuses if some are missing, since a takeover would start those a
// second time.
func gather(members []api.Sighting, unsearched map[string]string) (api.Found, error) {
	first := members[0].Member
	found := api.Found{
		Waveform:   api.WaveformSpec{Name: api.AsName(first.Application), SADFile: &first.Profile, Started: new(false)},
		Components: map[string]api.Sighting{}, Hosts: map[string]api.Sighting{},
	}
	for _, s := range members {
		switch m := s.Member; {
		case s.Refusal != "":
			return found, schedule.RefuseSighting(s)
		case m.ID == "" && found.Hosts[s.Node].PID != 0:
			return found, api.Errorf(api.CodeInvalid, "application %.80q has two ComponentHosts on %s, and a waveform has one for each node", first.Application, s.Node)
		case m.ID == "":
			found.Hosts[s.Node] = s
		// A host on another machine may have this component's pid by chance.
		case !m.Hosted || found.Components[m.ID].PID == 0:
			found.Components[m.ID] = s
			*found.Waveform.Started = *found.Waveform.Started || m.Started && m.Reference != "" || m.Device
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(first.Siblings), func(id string) bool { return found.Components[id].PID != 0 }); len(missing) > 0 {
		return found, api.Errorf(api.CodeInvalid, "application %.80q also has %s, which no node runs%s. Each machine of the application needs an agent, and each component must be alive",
			first.Application, api.Printable(placement.Abridge(missing)), exceptFor(unsearched))
	}
	return found, nil
}

func exceptFor(unsearched map[string]string) string {
	if len(unsearched) == 0 {
		return ""
	}
	return fmt.Sprintf(" (%s did not answer)", state.JoinKeys(unsearched))
}
