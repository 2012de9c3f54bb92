package api

import (
	"slices"
	"strconv"
	"strings"
)

const tunerPrefix = "RH_TUNER_"

// DefaultTolerance is how many percent a FRONTEND device may exceed a requested rate or bandwidth by.
const DefaultTolerance = 10

// TunerRequest is what a component asks of a tuner. Values are in hertz, and one
// that is zero or not set accepts anything.
type TunerRequest struct {
	Type            *string  `json:"type,omitempty"`
	CenterFrequency *float64 `json:"center_frequency,omitempty"`
	SampleRate      *float64 `json:"sample_rate,omitempty"`
	Bandwidth       *float64 `json:"bandwidth,omitempty"`
	// The tolerances are percentages, and count only upwards.
	SampleRateTolerance *float64 `json:"sample_rate_tolerance,omitempty"`
	BandwidthTolerance  *float64 `json:"bandwidth_tolerance,omitempty"`
	// Radio names the one rh_radio or rh_device that will do.
	Radio *string `json:"radio,omitempty"`
	// Listen asks to share a FRONTEND tuner that another request controls.
	Listen   *bool   `json:"listen,omitempty"`
	GroupID  *string `json:"group_id,omitempty"`
	RFFlowID *string `json:"rf_flow_id,omitempty"`
}

// DeviceUse is a usesdevice of a SAD or an SPD. Only an rh_device can meet it.
type DeviceUse struct {
	ID string `json:"id"`
	// OfAssembly is set if it is the SAD's own. One of the components then holds it for the whole waveform.
	OfAssembly bool `json:"of_assembly,omitempty"`
	// Collocated is set if the component must run on the device's node, as with a usesdeviceref.
	Collocated bool `json:"collocated,omitempty"`
	// Tuner is nil if it asks for a device and for none of its tuners.
	Tuner *TunerRequest `json:"tuner,omitempty"`
	// AllocationID is the id that the profile gives its tuner. ListensTo is the id of the allocation that a listener joins.
	AllocationID string `json:"allocation_id,omitempty"`
	ListensTo    string `json:"listens_to,omitempty"`
	// Wants is all that it asks for. Calculated is set if that follows from a component's properties, through __MATH__.
	Wants      []Want `json:"wants,omitempty"`
	Calculated bool   `json:"calculated,omitempty"`
	// Radio names the one rh_device that will do.
	Radio string `json:"radio,omitempty"`
}

// TunerGrant is what a request has been given. It is stored and hashed, so its JSON must not change.
type TunerGrant struct {
	// Request is the key in the component's tuners, or with Uses the ID of a DeviceUse.
	Request    string `json:"request"`
	Uses       bool   `json:"uses,omitempty"`
	OfAssembly bool   `json:"of_assembly,omitempty"`
	// Radio names an rh_radio, or with Device an rh_device. Node is where that is.
	Radio  string `json:"radio"`
	Device bool   `json:"device,omitempty"`
	Node   string `json:"node"`
	Args   string `json:"args,omitempty"`
	// Tuner is empty if the request was for no tuner. A FRONTEND device picks among like tuners by itself, so there it only
	// keeps count.
	Tuner   string `json:"tuner,omitempty"`
	Channel int64  `json:"channel"`
	Listens bool   `json:"listens,omitempty"`
	// The settings of a listener are those of its controller.
	TunerSettings
}

// TunerSettings say how a tuner is set, in hertz. Zero stands for a value that nobody asked for.
type TunerSettings struct {
	CenterFrequency float64 `json:"center_frequency,omitempty"`
	SampleRate      float64 `json:"sample_rate,omitempty"`
	Bandwidth       float64 `json:"bandwidth,omitempty"`
}

// AsksForRadios reports whether the component needs a tuner or a device.
func (n Needs) AsksForRadios() bool { return len(n.Tuners)+len(n.Uses) > 0 }

// AsksForRadios reports whether any component needs a tuner or a device.
func (s WaveformSpec) AsksForRadios() bool {
	for _, c := range s.Components {
		if c.AsksForRadios() {
			return true
		}
	}
	return false
}

func (s WaveformSpec) tunerRequests() (count int) {
	for name, c := range s.Components {
		count += int(s.size(name)) * (len(c.Tuners) + len(c.Uses))
	}
	return count
}

// WithTuners returns the holding with some tuners after what it has.
func (h Holding) WithTuners(tuners []TunerGrant) Holding {
	h = slices.Clip(h)
	for i := range tuners {
		h = append(h, Grant{Tuner: &tuners[i]})
	}
	return h
}

// TunerPlacement returns the radio of each request, by its RequestKey.
func (h Holdings) TunerPlacement() map[string]string {
	radios := map[string]string{}
	for part, holding := range h {
		for _, grant := range holding.Tuners() {
			radios[RequestKey(part, DeviceUse{ID: grant.Request, OfAssembly: grant.OfAssembly})] = grant.Radio
		}
	}
	return radios
}

// Resources returns what is held of resource providers.
func (h Holding) Resources() (resources Holding) {
	for _, grant := range h {
		if grant.Tuner == nil {
			resources = append(resources, grant)
		}
	}
	return resources
}

// Tuners returns what is held of radios and devices.
func (h Holding) Tuners() (tuners []TunerGrant) {
	for _, grant := range h {
		if grant.Tuner != nil {
			tuners = append(tuners, *grant.Tuner)
		}
	}
	return tuners
}

// Controls reports whether the grant is of a tuner that it sets.
func (g TunerGrant) Controls() bool { return g.Tuner != "" && !g.Listens }

// Excludes reports whether two processes could not have these grants at the same time.
func (g TunerGrant) Excludes(other TunerGrant) bool {
	if g.Device || other.Device {
		return g.Radio == other.Radio && g.Tuner == other.Tuner && g.Controls() && other.Controls()
	}
	return g.Radio == other.Radio || g.Node == other.Node && SameHardware(g.Args, other.Args)
}

// addVariables tells a program what it got. A value that nobody asked for is empty.
func (g TunerGrant) addVariables(variables map[string]string) {
	if g.Uses {
		return
	}
	stem := variableName(tunerPrefix, g.Request)
	variables[stem+"_RADIO"], variables[stem+"_ARGS"], variables[stem+"_CHANNEL"] = g.Radio, g.Args, strconv.FormatInt(g.Channel, 10)
	for suffix, hz := range map[string]float64{"_CENTER_FREQUENCY": g.CenterFrequency, "_SAMPLE_RATE": g.SampleRate, "_BANDWIDTH": g.Bandwidth} {
		variables[stem+suffix] = ""
		if hz != 0 {
			variables[stem+suffix] = strconv.FormatFloat(hz, 'f', -1, 64)
		}
	}
}

// TunerVariables returns the variables that the component's tuners will give it, with empty values.
func (n Needs) TunerVariables() map[string]string {
	variables := map[string]string{}
	for name := range n.Tuners {
		TunerGrant{Request: name}.addVariables(variables)
	}
	return variables
}

func (n Needs) checkTuners(c *checker, at Path) {
	if !c.atMost(at.To("tuners"), len(n.Tuners)+len(n.Uses), MaxTuners, "requests") {
		return
	}
	seen := map[string]string{}
	for name, request := range Sorted(n.Tuners) {
		c.identifier(at.To("tuners"), "tuner", name)
		request.check(c, at.To("tuners", name))
		stem := variableName(tunerPrefix, name)
		if other, ok := seen[stem]; ok {
			c.fail(at.To("tuners"), "tuners %.80q and %.80q would both be told in %.80s_*", other, name, stem)
		}
		seen[stem] = name
	}
	for _, use := range n.Uses {
		c.word(Path{"sad_file"}, use.ID)
		if use.Tuner != nil {
			use.Tuner.check(c, Path{"sad_file"})
		}
	}
}

func (r TunerRequest) check(c *checker, at Path) {
	c.optionalWord(at.To("type"), r.Type)
	c.optionalWord(at.To("group_id"), r.GroupID)
	c.optionalWord(at.To("rf_flow_id"), r.RFFlowID)
	c.hertz(at.To("center_frequency"), r.CenterFrequency)
	c.hertz(at.To("sample_rate"), r.SampleRate)
	c.hertz(at.To("bandwidth"), r.Bandwidth)
	for name, percent := range Sorted(map[string]*float64{"sample_rate_tolerance": r.SampleRateTolerance, "bandwidth_tolerance": r.BandwidthTolerance}) {
		if Value(percent, 0) < 0 {
			c.fail(at.To(name), "%v is not a percentage of 0 or more", *percent)
		}
	}
	if r.Radio != nil {
		resource, _, _ := strings.Cut(*r.Radio, "/") // One of the devices of a DCD follows the slash.
		c.name(at.To("radio"), resource)
		c.word(at.To("radio"), *r.Radio)
	}
}
