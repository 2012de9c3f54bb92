package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// The resources that users manage. Waveforms whose names begin with "roving" are replaced when a node is lost,
// and those whose names end with "sad" have REDHAWK components.
var (
	nodeNames     = []string{"a", "b", "c"}
	waveformNames = []string{batchName, "fixed", "fixedsad", "roving", "rovingsad"}
)

const (
	// batchName is that of a waveform of jobs, which are not connected.
	batchName       = "batch"
	reservationName = "reserve"
	filerName       = "nas"
	licenseName     = "seats"
	licenseTotal    = 3
)

func isRoving(waveform string) bool { return strings.HasPrefix(waveform, "roving") }

func isREDHAWK(waveform string) bool { return strings.HasSuffix(waveform, "sad") }

func onNodeLoss(waveform string) *string {
	if isRoving(waveform) {
		return new(api.OnLossReplace)
	}
	return nil
}

// What a program does when it is left alone.
const (
	runs     = "runs"
	crashes  = "crashes"
	finishes = "finishes"
	// These two do so only in the storm and in a drill, and otherwise run.
	hangs       = "hangs"
	crashesLate = "crashes-late"
)

// program is what a process does and uses. It travels as the component's command, so
// the simulated machine learns it from the launch alone.
type program struct {
	behaviour string
	// written is the serial number of the apply that first had it.
	written                   int
	cores, memoryMB, licenses int64
}

const programFormat = "%s written=%d cores=%d memory=%d licenses=%d"

func (p program) command() []string {
	return strings.Fields(fmt.Sprintf(programFormat, p.behaviour, p.written, p.cores, p.memoryMB, p.licenses))
}

func parseProgram(w *world, command []string) (p program) {
	_, err := fmt.Sscanf(strings.Join(command, " "), programFormat, &p.behaviour, &p.written, &p.cores, &p.memoryMB, &p.licenses)
	w.must(err)
	return p
}

// component asks for exactly what the program uses.
func (p program) component(class string, count int64) api.Component {
	c := api.Component{Command: p.command(), Needs: api.Needs{CPUCores: new(float64(p.cores)), MemoryMB: &p.memoryMB}}
	if p.licenses > 0 {
		c.Licenses = map[string]int64{licenseName: p.licenses}
	}
	if count > 0 {
		c.Resources = map[string]int64{class: count}
	}
	return c
}

// edit returns the user's next configuration.
func (u *user) edit(serial int) api.Spec {
	w := u.w
	switch u.kind {
	case api.KindNode:
		spec := nodeSpec(u.name)
		spec.Drain, spec.Cordon = new(u.config.Node != nil && w.chance(0.25)), new(w.chance(0.1))
		spec.SourceHashes = bitstreams(w.latestBitstream())
		return api.Spec{Node: spec}
	case api.KindReservation:
		return api.Spec{Reservation: &api.ReservationSpec{Name: u.name, CPUCores: pick(w, 1.0, 2.0)}}
	case api.KindFiler:
		return api.Spec{Filer: &api.FilerSpec{
			Name: u.name, Path: new("/data"), Limits: []float64{10, 20, 30}, Period: new("1s"),
			Preempt: new(w.chance(0.8)), MinJobs: new(int64(1)), MaxJobs: new(pick[int64](w, 2, 4)),
		}}
	case api.KindSecret:
		return api.Spec{Secret: &api.SecretSpec{Name: u.name, Version: new(int64(serial))}}
	case api.KindRadio:
		return api.Spec{Radio: w.randomRadio(u.name, serial)}
	case api.KindLicense:
		spec := licenseSpec(pick[int64](w, licenseTotal-1, licenseTotal))
		if w.chance(0.5) {
			spec.FreeCommand, spec.Period, spec.CheckoutTime = []string{"free"}, new("2s"), new("3s")
		}
		return api.Spec{License: spec}
	}
	return api.Spec{Waveform: u.editWaveform(serial)}
}

func nodeSpec(name string) *api.NodeSpec {
	address := fmt.Sprint("10.0.0.", 1+slices.Index(nodeNames, name))
	return &api.NodeSpec{Name: name, CORBAAddress: &address, ResourceProviders: providers(), SourceHashes: bitstreams(0), AllowExposedSecrets: new(true)}
}

func licenseSpec(total int64) *api.LicenseSpec {
	return &api.LicenseSpec{Name: licenseName, Total: total, ReleaseCommand: []string{"release"}, AcquireCommand: []string{"acquire"}}
}

// editWaveform changes one component, or none, so that the others have to run on.
func (u *user) editWaveform(serial int) *api.WaveformSpec {
	w := u.w
	spec := &api.WaveformSpec{Name: u.name, Started: new(w.chance(0.9)), Strategy: new(pick(w, api.Strategies...)), Components: map[string]api.Component{}}
	spec.OnNodeLoss = onNodeLoss(u.name)
	spec.Rebalance = new(*spec.Strategy == api.StrategySpread && w.chance(0.5))
	if u.config.Waveform != nil {
		maps.Copy(spec.Components, u.config.Waveform.Components)
	}
	switch name := pick(w, "x", "y"); {
	case len(spec.Components) > 0 && w.chance(0.2):
	case len(spec.Components) > 1 && w.chance(0.3):
		delete(spec.Components, name)
	case spec.Components[name].Program != nil && w.chance(0.5):
		spec.Components[name] = w.withRequests(spec.Components[name], u.name, name)
	case spec.Components[name].Program != nil && w.chance(0.4):
		spec.Components[name] = tuned(spec.Components[name], serial)
	default:
		spec.Components[name] = w.randomComponent(u.name, serial)
	}
	complete(w, spec)
	u.addLinks(spec)
	spec.Update = w.randomUpdate(spec)
	return spec
}

// complete adds to a waveform what follows from its components.
func complete(w *world, spec *api.WaveformSpec) {
	spec.SourceHashes = map[string]string{}
	for name, c := range api.Sorted(spec.Components) {
		if c.Collocation != nil {
			spec.Collocations = map[string]api.Collocation{*c.Collocation: {Reservation: new(reservationName)}}
		}
		switch hash := parseProgram(w, commandOf(c)).hash(); {
		case c.Program != nil:
			spec.Assembly, spec.SourceHashes[api.SourceKey(name, buildKey)] = &api.Assembly{Controller: name}, hash
		case c.Source != nil:
			spec.SourceHashes[name] = hash
		}
	}
	switch x, y := spec.Components["x"], spec.Components["y"]; {
	case x.Program != nil && y.Program != nil:
		spec.Assembly.Links = xUsesY
	case x.Command != nil && y.Command != nil && spec.Name != batchName:
		spec.Connections = xToY
	}
}

func (w *world) randomComponent(waveform string, serial int) api.Component {
	p := program{behaviour: runs, written: serial, cores: pick[int64](w, 0, 1, 1, 1, 2, 3), memoryMB: pick[int64](w, 10, 10, 300, 600)}
	isJob := waveform == batchName || !isREDHAWK(waveform) && w.chance(0.35)
	if isJob {
		p.behaviour, p.licenses = pick(w, runs, finishes), pick[int64](w, 0, 1, 1, 2)
	}
	if w.chance(0.07) {
		p.behaviour = crashes
	}
	if !isJob && !isREDHAWK(waveform) && w.chance(0.15) {
		p.behaviour = pick(w, hangs, crashesLate)
	}
	c := p.component(pick(w, gpu, pick(w, accelerators...)), pick[int64](w, 0, 0, 0, 1, 1, 2))
	c.StartOrder = new(pick[int64](w, 1, 2))
	if w.chance(0.2) {
		c.SecretSettings = w.latestSecret()
	}
	if isREDHAWK(waveform) {
		return asREDHAWK(c)
	}
	if p.behaviour == hangs || !isJob && w.chance(0.4) {
		c.Health = healthCheck()
	}
	if w.chance(0.25) {
		c.Tuners = w.randomTuners()
	}
	if w.chance(0.5) {
		c.Source = new("files")
	}
	if isJob {
		c.Restart = new(pick(w, api.RestartNever, api.RestartOnFailure))
	}
	if isJob && w.chance(0.7) {
		c.Filers = []string{filerName}
	}
	switch {
	case w.chance(0.25):
		c.Replicas = new(pick[int64](w, 2, 2, 3))
	case w.chance(0.1):
		c.PerNode = new(true)
	case !isJob && w.chance(0.15):
		c.Collocation = new("reserved")
	}
	return c
}
