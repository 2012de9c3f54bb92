package tuner

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func radioOf(name string, tuners ...api.Tuner) Radio {
	radio := Radio{Name: name, Node: "red", Args: "serial=" + name, Tuners: map[string]api.Tuner{}}
	for i, t := range tuners {
		radio.Tuners[string(rune('a'+i))] = t
	}
	return radio
}

func deviceOf(name string, holds []Hold, tuners ...api.Tuner) Radio {
	device := radioOf(name, tuners...)
	device.Device, device.Held = true, holds
	return device
}

func upTo(hz float64) api.Tuner { return api.Tuner{MaxFrequency: &hz} }

func asking(name string, requests ...api.TunerRequest) Requester {
	q := Requester{Name: name}
	for i, request := range requests {
		q.Requests = append(q.Requests, RequestFor(string(rune('p'+i)), request))
	}
	return q
}

// match places all requesters on one node, and returns their grants or the refusal.
func match(radios []Radio, requesters ...Requester) (grants [][]api.TunerGrant, refusal string) {
	m := New(radios, []Node{{Name: "red"}}, requesters, 1000)
	for i := range requesters {
		m.Offer(i, []int{0})
	}
	if refused := m.Start(); refused != nil {
		why := m.Explain(refused, func(string) string { return "" })
		return nil, strings.Join(why.Needs, " and ") + "; " + strings.Join(why.Offers, "; ")
	}
	grants, _ = m.Grants()
	return grants, ""
}

func TestRates(t *testing.T) {
	stepped, ranged := api.Tuner{SampleRates: []float64{2.048e6, 1.024e6}}, api.Tuner{MinSampleRate: new(1e6), MaxSampleRate: new(2e6)}
	gapped := api.Tuner{FrequencyGaps: []api.Band{{From: 31e6, To: 60e6}}, SampleRateGaps: []api.Band{{From: 3e5, To: 9e5}}}
	for name, c := range map[string]struct {
		radio   Radio
		request api.TunerRequest
		rate    float64
		refusal string
	}{
		"a listed rate":          {radioOf("r", stepped), api.TunerRequest{SampleRate: new(1.024e6)}, 1.024e6, ""},
		"a radio is exact":       {radioOf("r", stepped), api.TunerRequest{SampleRate: new(1e6)}, 0, "a tuner and 1 MS/s; r has no such rate, and its next is 1.024 MS/s"},
		"unless told otherwise":  {radioOf("r", stepped), api.TunerRequest{SampleRate: new(1e6), SampleRateTolerance: new(3.0)}, 1.024e6, ""},
		"a device allows 10%":    {deviceOf("d", nil, stepped), api.TunerRequest{SampleRate: new(1e6)}, 1e6, ""},
		"and never less":         {deviceOf("d", nil, stepped), api.TunerRequest{SampleRate: new(2.1e6)}, 0, "a tuner and 2.1 MS/s; d reaches 2.048 MS/s"},
		"below the range":        {radioOf("r", ranged), api.TunerRequest{SampleRate: new(48e3)}, 0, "a tuner and 48 kS/s; r starts at 1 MS/s"},
		"a band above the rate":  {radioOf("r", ranged), api.TunerRequest{Bandwidth: new(3e6)}, 0, "a tuner and a bandwidth of 3 MHz; r has a bandwidth of up to 2 MHz"},
		"a rate in a gap":        {radioOf("r", gapped), api.TunerRequest{SampleRate: new(5e5)}, 0, "a tuner and 500 kS/s; r has no such rate, and its next is 900 kS/s"},
		"the rate above a gap":   {radioOf("r", gapped), api.TunerRequest{SampleRate: new(5e5), SampleRateTolerance: new(100.0)}, 9e5, ""},
		"the ends of gaps":       {radioOf("r", gapped), api.TunerRequest{CenterFrequency: new(60e6), SampleRate: new(3e5)}, 3e5, ""},
		"a frequency in a gap":   {radioOf("r", gapped), api.TunerRequest{CenterFrequency: new(50e6)}, 0, "50 MHz; r has a gap from 31 MHz to 60 MHz"},
		"a receiver cannot send": {radioOf("r", ranged), api.TunerRequest{Type: new("TX")}, 0, "a tuner and type TX; r has type RX_DIGITIZER"},
	} {
		t.Run(name, func(t *testing.T) {
			grants, refusal := match([]Radio{c.radio}, asking("w/rx", c.request))
			require.Equal(t, c.refusal, refusal)
			if refusal == "" {
				assert.InDelta(t, c.rate, grants[0][0].SampleRate, 0)
			}
		})
	}
}

func TestOneProcessTakesSeveralTunersOfARadioAndTwoNeverDo(t *testing.T) {
	radios := []Radio{radioOf("b210", upTo(6e9), upTo(6e9))}
	grants, _ := match(radios, asking("w/rx", api.TunerRequest{}, api.TunerRequest{}))
	assert.Equal(t, []int64{0, 1}, []int64{grants[0][0].Channel, grants[0][1].Channel})

	_, refusal := match(radios, asking("w/one", api.TunerRequest{}), asking("w/two", api.TunerRequest{}))
	assert.Equal(t, "a tuner; b210 would be held by w/one", refusal)
	_, refusal = match(radios, asking("w/rx", api.TunerRequest{}, api.TunerRequest{}, api.TunerRequest{}))
	assert.Equal(t, "3 tuners or devices at once; b210 on red has 2 tuners", refusal)
}

func TestWideRadiosAreLeftFree(t *testing.T) {
	high := api.Tuner{MinFrequency: new(4e8), MaxFrequency: new(1e9)}
	grants, _ := match([]Radio{radioOf("wide", upTo(6e9)), radioOf("high", high), radioOf("low", upTo(5e8))},
		asking("w/ism", api.TunerRequest{CenterFrequency: new(433e6)}), asking("w/fm", api.TunerRequest{CenterFrequency: new(1e8)}))
	assert.Equal(t, []string{"high", "low"}, []string{grants[0][0].Radio, grants[1][0].Radio})
}

func TestAPlainRequestGetsADeviceOnlyByNameOrForWantOfRadios(t *testing.T) {
	radios := []Radio{deviceOf("usrp", nil, upTo(6e9)), radioOf("rtl", upTo(1e9))}
	_, refusal := match(radios, asking("w/rx", api.TunerRequest{CenterFrequency: new(2e9)}))
	assert.Equal(t, "2 GHz; usrp is an rh_device, which a request gets only if it names that as its radio, or if there is no rh_radio; rtl reaches 1 GHz", refusal)
	_, refusal = match(radios, asking("w/rx", api.TunerRequest{CenterFrequency: new(2e9), Radio: new("usrp")}))
	assert.Empty(t, refusal)
	_, refusal = match(radios[:1], asking("w/rx", api.TunerRequest{CenterFrequency: new(2e9)}))
	assert.Empty(t, refusal)
}

func TestAListenerNeedsAControllerWhoseBandContainsItsOwn(t *testing.T) {
	tuned := api.TunerSettings{CenterFrequency: 100e6, SampleRate: 2e6}
	radios := []Radio{deviceOf("usrp", []Hold{{Holder: "fm/rx", TunerGrant: api.TunerGrant{Tuner: "b", TunerSettings: tuned}}}, upTo(6e9), upTo(6e9))}
	grants, _ := match(radios, asking("w/tap", api.TunerRequest{CenterFrequency: new(100.5e6), Bandwidth: new(200e3), Listen: new(true)}))
	assert.Equal(t, "b", grants[0][0].Tuner)
	assert.Equal(t, tuned, grants[0][0].TunerSettings)

	_, refusal := match(radios, asking("w/tap", api.TunerRequest{CenterFrequency: new(101e6), Bandwidth: new(200e3), Listen: new(true)}))
	assert.Equal(t, "to listen at 101 MHz; usrp is held by fm/rx at 100 MHz with 2 MS/s", refusal)
}

func TestAListenerThatNamesAnAllocationFollowsItsOwnWaveform(t *testing.T) {
	radios := []Radio{deviceOf("usrp", []Hold{{Holder: "first/rx", AllocationID: "rx@first", TunerGrant: api.TunerGrant{Tuner: "a"}}}, upTo(6e9), upTo(6e9))}
	using := func(use api.DeviceUse) Requester {
		return Requester{Name: "second/" + use.ID, Requests: []Request{{DeviceUse: use, Uses: true}}}
	}
	listener := using(api.DeviceUse{ID: "tap", Tuner: &api.TunerRequest{}, ListensTo: "rx"})
	grants, _ := match(radios, listener)
	assert.Equal(t, "a", grants[0][0].Tuner)
	grants, _ = match(radios, listener, using(api.DeviceUse{ID: "rx", Tuner: &api.TunerRequest{}, AllocationID: "rx@second"}))
	assert.Equal(t, "b", grants[0][0].Tuner)
}

func TestADeadEndThatNoChoiceLedToTakesNoBudget(t *testing.T) {
	device := func(name, node string, tuners ...string) Radio {
		radio := Radio{Name: name, Node: node, Device: true, Tuners: map[string]api.Tuner{}}
		for _, tuner := range tuners {
			radio.Tuners[tuner] = api.Tuner{}
		}
		return radio
	}
	requester := Requester{Name: "w/rx"}
	for _, name := range []string{"x", "y", "z"} {
		requester.Requests = append(requester.Requests, RequestFor(name, api.TunerRequest{}))
	}
	other := Requester{Name: "w/other", Requests: requester.Requests[:1]}
	radios := []Radio{device("first", "a", "t0", "t1", "t2"), device("second", "b", "t0", "t1", "t2")}
	m := New(radios, []Node{{Name: "a"}, {Name: "b"}}, []Requester{requester, other}, 0)
	m.Offer(0, []int{0, 1})
	m.Offer(1, []int{1})
	require.Empty(t, m.Start())
	require.False(t, m.Admits([]int{0}, 1))
	require.False(t, m.GaveUp())
}
