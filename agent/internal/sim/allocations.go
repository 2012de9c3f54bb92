package sim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// The device has two tuners, and a plain capacity that can be read but whose holders cannot.
const (
	deviceName   = "tunersad"
	deviceTuners = 2
	creditsID    = "credits"
	totalCredits = 10
	// badFrequency is one that the device refuses, though its status does not say so.
	badFrequency = 13
)

// frontend is what allocations have left in a device's process.
type frontend struct {
	tuners [deviceTuners]api.TunerStatus
	// credits has what each allocation has taken. A real device would know only the sum.
	credits map[string]float64
}

func deviceSpec(serial int) *api.WaveformSpec {
	p := program{behaviour: runs, written: serial, memoryMB: 10}
	c := asREDHAWK(p.component("", 0))
	c.StartOrder, c.Program.Properties = new(int64(1)), append(c.Program.Properties, api.Property{ID: property.TunerStatusID})
	credits := api.Property{ID: creditsID, Shape: api.ShapeSimple, Type: "long", Value: json.RawMessage(strconv.Itoa(totalCredits))}
	offered := append(property.FrontendAllocations(), api.AllocationProperty{Property: credits, Action: property.External})
	return &api.WaveformSpec{
		Name: deviceName, Nodes: nodeNames[:1], Components: map[string]api.Component{"x": c}, SourceHashes: map[string]string{api.SourceKey("x", buildKey): p.hash()},
		Assembly: &api.Assembly{Devices: map[string]api.Device{"x": {Allocations: offered}}},
	}
}

// allocationDrill lets two waveforms change their requests again and again, while replies are lost, the device is updated, and it and its agent are killed.
// The storm seldom gets that far, as most of its applies are refused for other reasons. It returns with all destroyed.
func (w *world) allocationDrill() {
	device, users := w.user(deviceName), []*user{w.user("fixedsad"), w.user("rovingsad")}
	device.mustConfigure(api.Spec{Waveform: deviceSpec(w.nextSerial())})
	w.weather.messageFaults, w.weather.writeFaults = 0.15, 0.02
	for range 8 {
		for _, u := range users {
			u.run(u.changeRequests, func(error) {})
		}
		killDevice := func(w *world) {
			if p := w.deviceProcess(); p != nil {
				w.struck("a process is killed", p.String())
				p.kill()
			}
		}
		updateDevice := func(*world) {
			device.run(func(a *apply) {
				a.Waveform = deviceSpec(a.serial)
				device.plan(a)
			}, func(error) {})
		}
		strike := pick(w, (*world).crashAgent, (*world).crashAgent, killDevice, updateDevice, (*world).changeLeader)
		w.after(w.between(0, 5*time.Second), func() { strike(w) })
		w.wait(5 * time.Second)
		w.expect(func() string {
			if users[0].apply != nil || users[1].apply != nil || device.apply != nil {
				return "an apply of the drill is under way"
			}
			return ""
		})
	}
	w.weather.messageFaults, w.weather.writeFaults = 0, 0
	w.expect(w.unrest)
	for _, u := range users {
		u.removeAll()
	}
	w.expect(w.misallocated)
	device.removeAll()
	w.Work["drills of allocations"]++
}

func (w *world) user(name string) *user {
	return w.users[slices.IndexFunc(w.users, func(u *user) bool { return u.name == name })]
}

func (w *world) deviceProcess() *process {
	return w.machines[0].find(func(p *process) bool { return p.owner != nil && p.owner.waveform == deviceName })
}

// changeRequests keeps the user's two components, and gives them other requests.
func (u *user) changeRequests(a *apply) {
	a.Waveform = &api.WaveformSpec{Name: u.name, OnNodeLoss: onNodeLoss(u.name), Components: map[string]api.Component{}}
	for _, name := range []string{"x", "y"} {
		c := api.Value(u.config.Waveform, api.WaveformSpec{}).Components[name]
		if c.Program == nil {
			c = asREDHAWK(program{behaviour: runs, written: a.serial, memoryMB: 10}.component("", 0))
			c.StartOrder = new(int64(1))
		}
		a.Waveform.Components[name] = u.w.withRequests(c, u.name, name)
	}
	complete(u.w, a.Waveform)
	u.plan(a)
}

// withRequests returns a REDHAWK component that asks for something else of the device, which needs no restart.
func (w *world) withRequests(c api.Component, waveform, name string) api.Component {
	c.Uses = nil
	if w.chance(0.6) {
		c.Uses = append(c.Uses, api.DeviceUse{ID: "cap", Wants: []api.Want{{ID: creditsID, Value: json.RawMessage(pick(w, `"1"`, `"2"`, `"4"`))}}})
	}
	if w.chance(0.5) {
		request := api.TunerRequest{CenterFrequency: new(pick[float64](w, 1, 1, 1, 2, 2, badFrequency)), Listen: new(w.chance(0.2))}
		tuner := property.TunerAllocation(api.QualifiedID(name, waveform), request)
		use := property.TunerUse([]api.Property{tuner})
		use.ID, use.Wants = "rx", []api.Want{{ID: tuner.ID, Value: tuner.Value}}
		c.Uses = append(c.Uses, use)
	}
	return c
}

// inspectDevice stands in for the Inspect of the driver sca.
func (in *instance) inspectDevice() supervise.Done {
	w, p := in.w, in.process
	reading := supervise.DeviceReading{Cause: "does not answer"}
	if p.alive() && !w.chance(w.weather.messageFaults/4) {
		reading = supervise.DeviceReading{Object: p.reference(), Tuners: slices.Clone(p.tuners[:]), Capacities: map[string]float64{creditsID: p.freeCredits()}}
	}
	return supervise.Done{Devices: map[string]supervise.DeviceReading{"": reading}}
}

func (f *frontend) freeCredits() float64 {
	free := float64(totalCredits)
	for _, amount := range f.credits {
		free -= amount
	}
	return free
}

// callDevice makes the call that is on record. The call may be lost or late, and its reply may be lost.
func (in *instance) callDevice(r supervise.Record) supervise.Done {
	w, p, a := in.w, in.process, r.Calling()
	noAnswer := supervise.Failure(errors.New("did not answer in time"))
	switch {
	case !p.alive():
		return noAnswer
	case w.chance(w.weather.messageFaults / 2):
		w.struck("a call to a device is lost", a.Key)
		return noAnswer
	case w.chance(w.weather.messageFaults):
		w.struck("a device's reply is lost", a.Key)
		// The call may take effect after the next reading, but not after a jump of the clock has ended the wait for it.
		skew := in.machine.skew
		w.after(w.between(0, pick(w, time.Millisecond, 5*time.Second)), func() {
			if in.machine.skew == skew {
				p.serve(a)
			}
		})
		return noAnswer
	case !p.serve(a):
		return supervise.Done{Outcome: supervise.Impossible, Cause: "refused it"}
	}
	return supervise.Done{}
}

// serve is allocateCapacity or deallocateCapacity.
func (p *process) serve(a supervise.Allocated) (granted bool) {
	w := p.machine.w
	w.Work["calls to a device"]++
	if a.TunerID != "" {
		return p.serveTuner(a)
	}
	amount, _ := property.Amount(a.Properties[0])
	_, held := p.credits[a.Key]
	switch {
	case held == (a.Call == supervise.Allocate):
		w.fail("%s is asked to %s %s twice", p, a.Call, a.Key)
	case held:
		delete(p.credits, a.Key)
	case amount > p.freeCredits():
		return false
	case p.credits == nil:
		p.credits = map[string]float64{a.Key: amount}
	default:
		p.credits[a.Key] = amount
	}
	return true
}

func (f *frontend) serveTuner(a supervise.Allocated) (granted bool) {
	use := property.TunerUse(a.Properties)
	wanted := api.Value(use.Tuner.CenterFrequency, 0)
	for i, t := range f.tuners {
		at := slices.Index(t.AllocationIDs, a.TunerID)
		switch {
		case a.Call == supervise.Deallocate && at == 0:
			f.tuners[i] = api.TunerStatus{}
		case a.Call == supervise.Deallocate && at > 0:
			f.tuners[i].AllocationIDs = slices.Delete(slices.Clone(t.AllocationIDs), at, at+1)
		case a.Call == supervise.Deallocate || wanted == badFrequency:
			continue
		case a.Listens && t.AllocationIDs != nil && t.CenterFrequency == wanted, !a.Listens && t.AllocationIDs == nil:
			f.tuners[i].AllocationIDs, f.tuners[i].CenterFrequency = append(slices.Clip(t.AllocationIDs), a.TunerID), wanted
		default:
			continue
		}
		return true
	}
	return false
}

// misallocated describes a difference between what the device holds and what the waveforms ask for, or is empty.
func (w *world) misallocated() string {
	device := w.deviceProcess()
	// What a restore has lost keeps its allocations, and no configuration says which those are.
	if device == nil || len(w.leader.core.State.NodesWithOrphans) > 0 {
		return ""
	}
	asked, credits, excused := map[string]*api.TunerRequest{}, 0.0, false
	for _, name := range waveformNames {
		resource, _ := w.leader.core.Read(api.KindWaveform, name)
		// A listener may have lost its controller, and the waveform then has to say so.
		excused = excused || resource.Status == api.StatusDegraded
		for _, c := range api.Sorted(api.Value(resource.Waveform, api.WaveformSpec{}).Components) {
			asked[c.Use("rx").AllocationID] = c.Use("rx").Tuner
			properties, _ := property.Match(c.Use("cap").Wants, deviceSpec(0).Devices()["x"].Allocations)
			for _, p := range properties {
				amount, _ := property.Amount(p)
				credits += amount
			}
		}
	}
	delete(asked, "")
	var found string
	for _, t := range device.tuners {
		for _, id := range t.AllocationIDs {
			if asked[id] == nil || *asked[id].CenterFrequency != t.CenterFrequency {
				found = cmp.Or(found, fmt.Sprintf("%s holds %s at %v, which no waveform asks for", device, id, t.CenterFrequency))
			}
			delete(asked, id)
		}
	}
	for id, request := range api.Sorted(asked) {
		if !excused || !api.Value(request.Listen, false) && slices.ContainsFunc(device.tuners[:], func(t api.TunerStatus) bool { return t.AllocationIDs == nil }) {
			found = cmp.Or(found, fmt.Sprintf("%s lacks the allocation %s", device, id))
		}
	}
	if taken := totalCredits - device.freeCredits(); taken > credits || taken < credits && !excused {
		found = cmp.Or(found, fmt.Sprintf("%s has given out %v, and the waveforms ask for %v credits", device, device.credits, credits))
	}
	return found
}
