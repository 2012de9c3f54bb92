// Package tuner matches requests with the tuners of radios. A radio is an rh_radio, which one process
// holds at a time, or an rh_device, whose tuners are shared out one by one and take listeners.
package tuner

import (
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// Radio is an rh_radio or an rh_device, with what is held of it by those that are not being placed.
type Radio struct {
	// Name is "NAME/DEVICE" for one of the several devices of an rh_device.
	Name, Node string
	// Reachable is set if its node has a corba_address.
	Reachable bool
	// Device is set for an rh_device. One that is not a FRONTEND device has no Tuners.
	Device bool
	Args   string
	Tuners map[string]api.Tuner
	// Closed says why it takes no new users, as in "is unplugged". Those that hold it keep it.
	Closed string
	// Undecided says why its tuners are not known yet, as in "has not been probed yet".
	Undecided string
	Held      []Hold
}

// Hold is a grant with its holder, as in "scan/rx".
type Hold struct {
	Holder string
	api.TunerGrant
	// AllocationID is that of its api.DeviceUse.
	AllocationID string
}

// Request is one of a component's tuners, or with Uses a usesdevice.
type Request struct {
	// The ID of one of a component's tuners is its key, and it is always Collocated.
	api.DeviceUse
	Uses bool
	// Unsuitable says, for each device that the request's other properties rule out, why, as in "has no property rank".
	Unsuitable map[string]string
}

// RequestFor returns the request for an entry of a component's tuners.
func RequestFor(name string, asked api.TunerRequest) Request {
	return Request{DeviceUse: api.DeviceUse{ID: name, Collocated: true, Tuner: &asked}}
}

// RequestsOf returns all of a component's requests, in the order that its grants have.
func RequestsOf(needs api.Needs) (requests []Request) {
	if !needs.AsksForRadios() {
		return nil
	}
	for name, asked := range api.Sorted(needs.Tuners) {
		requests = append(requests, RequestFor(name, asked))
	}
	for _, use := range needs.Uses {
		requests = append(requests, Request{DeviceUse: use, Uses: true})
	}
	return requests
}

// Requester is one process with its requests, of which it has at least one.
type Requester struct {
	// Name is as in "scan/rx".
	Name     string
	Requests []Request
	// Had is what it holds now. It keeps that where it can, also of a radio that is closed.
	Had []api.TunerGrant
	// With Fixed, Chosen is what it is to hold, and is only verified.
	Fixed  bool
	Chosen []api.TunerGrant
	// Optional keeps it out of the matching until it is placed.
	Optional bool
}

// Node is a place where requesters can run.
type Node struct {
	Name string
	// Reachable is set if it has a corba_address.
	Reachable bool
}

// Covers reports whether a grant is of this radio. An rh_radio is also known by its hardware, so
// that nobody else gets it when the resource is renamed under its holder.
func (r *Radio) Covers(grant api.TunerGrant) bool {
	if grant.Device != r.Device {
		return false
	}
	return grant.Radio == r.Name || r.isHardwareOf(grant)
}

// isHardwareOf is Covers, but for an rh_radio that has since come to stand for other hardware.
func (r *Radio) isHardwareOf(grant api.TunerGrant) bool {
	if r.Device || grant.Device {
		return r.Device && grant.Device && grant.Radio == r.Name
	}
	return grant.Node == r.Node && api.SameHardware(grant.Args, r.Args)
}

// Named reports whether the radio attribute of a request means this radio.
func (r *Radio) Named(name string) bool {
	resource, _, _ := strings.Cut(r.Name, "/")
	return name == r.Name || name == resource
}

// grantFor returns the one of some grants that answers a request, or nil.
func grantFor(grants []api.TunerGrant, r *Request) *api.TunerGrant {
	for i := range grants {
		if grants[i].Request == r.ID && grants[i].Uses == r.Uses {
			return &grants[i]
		}
	}
	return nil
}

// RadioIn returns the radio that some grants give the request, or "".
func (r Request) RadioIn(grants []api.TunerGrant) string {
	return api.Value(grantFor(grants, &r), api.TunerGrant{}).Radio
}

// waveformOf returns the waveform in a name such as "scan/rx".
func waveformOf(holder string) string {
	waveform, _, _ := strings.Cut(holder, "/")
	return waveform
}

// CouldServe reports whether the radio is able to meet a request, whoever holds it.
func (r Radio) CouldServe(request Request) bool {
	n := needOf(&request)
	return r.isOfKindFor(&n) && request.Unsuitable[r.Name] == "" && slices.ContainsFunc(slotsOf([]Radio{r}), func(s slot) bool { return s.meets(&n) })
}

// isOfKindFor reports whether the radio has the name that a need asks for, and is a device if that needs one.
func (r *Radio) isOfKindFor(n *need) bool {
	return (n.radio == "" || r.Named(n.radio)) && (r.Device || !n.needsDevice())
}

// StillGives reports whether the radio has the tuner of a grant, on the same channel and at the same rate.
func (r Radio) StillGives(request Request, grant api.TunerGrant) bool {
	n := needOf(&request)
	return slices.ContainsFunc(tunersOf(&r), func(t tuner) bool {
		return t.name == grant.Tuner && t.channel == grant.Channel && t.shortfall(&n) == noShortfall && (n.SampleRate == 0 || t.rateFor(&n) == grant.SampleRate)
	})
}

// Undecided returns those of some radios that a request might get, and that are not known yet.
func Undecided(radios []Radio, request Request) []Radio {
	n := needOf(&request)
	plainOnly := n.expectsPlainRadio() && slices.ContainsFunc(radios, func(r Radio) bool { return !r.Device })
	return slices.DeleteFunc(slices.Clone(radios), func(r Radio) bool {
		return r.Undecided == "" || !r.isOfKindFor(&n) || r.Device && (plainOnly || request.Unsuitable[r.Name] != "")
	})
}
