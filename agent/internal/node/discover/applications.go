package discover

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

// searchTimeout bounds the calls about one process, so that the domain gets its answer.
const searchTimeout = 4 * time.Second

// launchCount ends the context of an application, as in "rx_3".
var launchCount = regexp.MustCompile(`_[0-9]+$`)

// findApplications finds the components, devices and services that REDHAWK domains have launched here.
func (n Node) findApplications(ctx context.Context, q nodeapi.Search) []api.Sighting {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	var asking sync.WaitGroup
	all := n.Processes.All()
	found := make([][]api.Sighting, len(all))
	for i, s := range all {
		if arguments := sca.Arguments(s.Arguments); arguments != nil && !process.LaunchedByAgent(s.PID) {
			sighting := n.sighting(s)
			asking.Go(func() { found[i] = n.findMembers(ctx, sighting, s, arguments, q) })
		}
		if arguments := sca.DeviceArguments(s.Arguments); arguments != nil && !process.LaunchedByAgent(s.PID) {
			sighting := n.sighting(s)
			asking.Go(func() { found[i] = n.findDevice(ctx, sighting, s, arguments, q) })
		}
	}
	asking.Wait()
	return slices.DeleteFunc(slices.Concat(found...), func(s api.Sighting) bool { return q.Application != "" && !q.Names(*s.Member) })
}

// findMembers returns the component in a process, or a ComponentHost and its guests.
func (n Node) findMembers(ctx context.Context, sighting api.Sighting, s process.Entry, arguments map[string]string, q nodeapi.Search) []api.Sighting {
	domain, path, _ := strings.Cut(arguments["DOM_PATH"], "/")
	member := api.Member{Domain: domain, Context: path, Application: launchCount.ReplaceAllString(path, "")}
	sighting.Member = &member
	// Anybody can put a reference on a command line, so only our user's are called.
	if sighting.Refusal != "" {
		return []api.Sighting{sighting}
	}
	env, _ := s.Environment()
	application, err := sca.ApplicationOf(ctx, arguments, env.Variables())
	if err != nil {
		sighting.Refusal = "is a component whose application cannot be read: " + err.Error()
		return []api.Sighting{sighting}
	}
	member.Application, member.Profile = application.Name, application.Profile
	for _, c := range application.Components {
		member.Siblings = append(member.Siblings, c.ID)
	}

	var sightings []api.Sighting
	isHost := !slices.ContainsFunc(member.Siblings, func(id string) bool { return arguments["COMPONENT_IDENTIFIER"] == id+":"+path })
	for _, c := range application.Components {
		if c.PID != s.PID || !isHost && arguments["COMPONENT_IDENTIFIER"] != c.ID+":"+path {
			continue
		}
		one := sighting
		one.Member = new(member)
		one.Member.ID, one.Member.Reference, one.Member.Hosted = c.ID, string(c.Reference), isHost
		if q.Application != "" && q.Names(member) {
			if !isHost {
				one.Member.Arguments = arguments
				n.describeSetup(&one, s)
			}
			if err := readMember(ctx, one.Member, q.Properties[c.ID]); err != nil {
				one.Refusal = "does not answer: " + err.Error()
			}
		}
		sightings = append(sightings, one)
	}
	if isHost && sightings != nil {
		member.Reference = string(application.Host)
		sightings = append(sightings, sighting)
	}
	return sightings
}

// describeSetup leaves out the command and the directory, which come from the SPD.
func (n Node) describeSetup(sighting *api.Sighting, s process.Entry) {
	var whole api.Sighting
	n.describe(&whole, s)
	sighting.Setup = whole.Setup
}

// readMember adds what a component tells of itself.
func readMember(ctx context.Context, m *api.Member, properties []api.Property) error {
	component := sca.Object(m.Reference)
	if component == "" {
		m.Started = true // it has only its process
		return nil
	}
	var err error
	m.Started, err = component.Started(ctx)
	if err != nil && !errors.Is(err, sca.ErrUnsupported) {
		return err
	}
	// One by one, as a component that is older than its PRF refuses a list with an id that it lacks.
	m.Values = map[string]json.RawMessage{}
	for _, p := range properties {
		value, _ := component.Query(ctx, []api.Property{p})
		maps.Copy(m.Values, value)
	}
	// Not every component or port can tell, and the guide says so.
	ports, _ := component.UsesPorts(ctx)
	m.Connections = map[string][]string{}
	for name, port := range ports {
		connections, _ := port.Connections(ctx)
		for _, c := range connections {
			m.Connections[name] = append(m.Connections[name], c.ID)
		}
	}
	return ctx.Err()
}
