package domain

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	"terraform-provider-rh/internal/api"
)

// layout is all that placement decides. Its Placement is nil while that is undecided.
type layout struct {
	Placement api.Placement `json:"placement,omitempty"`
	Holdings  api.Holdings  `json:"holdings,omitempty"`
}

func (l layout) equal(other layout) bool {
	return maps.Equal(l.Placement, other.Placement) && len(l.Holdings) == len(other.Holdings) && (len(l.Holdings) == 0 || sameJSON(l.Holdings, other.Holdings))
}

func layoutOf(change api.Change) layout { return layout{change.Placement, change.Holdings} }

// claim is a waveform or a reservation, as far as placement is concerned.
type claim struct {
	api.Spec
	layout
	// Homes is where its parts are now, and Had what they hold there.
	Homes   api.Placement
	Had     api.Holdings
	Retired bool
}

func claimKey(kind api.Kind, name string) string { return string(kind) + " " + name }

func (c claim) name() string {
	if c.Reservation != nil {
		return c.Reservation.Name
	}
	return c.Waveform.Name
}

func (c claim) kind() api.Kind {
	if c.Reservation != nil {
		return api.KindReservation
	}
	return api.KindWaveform
}

func (c claim) key() string { return claimKey(c.kind(), c.name()) }

func (w *waveform) claim(v *version) claim {
	c := claim{Spec: api.Spec{Waveform: &v.Spec, Origin: v.Origin}, layout: v.layout}
	if w.Current != nil {
		c.Homes, c.Had = w.Current.Placement, w.Current.Holdings
	}
	return c
}

func (r *reservation) claim() claim {
	at := api.Placement{r.Spec.Name: r.Node}
	return claim{Spec: api.Spec{Reservation: &r.Spec}, layout: layout{Placement: at}, Homes: at, Retired: r.Retired}
}

// replaced returns what p takes the place of without being ended first. A
// reservation outlives its own replacement for as long as it is in use.
//
// Its spec and layout are those that the domain has accepted.
// Homes and Had say where its parts really are, which may differ after a restore.
func (d *Core) replaced(p api.Proposal) (claim, bool) {
	if p.Takeover != nil {
		// Processes that are taken over run already, so they have room whatever they are to be charged.
		homes := homesOf(p.Takeover)
		return claim{Spec: p.Spec, layout: layout{Placement: homes}, Homes: homes}, true
	}
	if r := d.reservations.rows[p.Name]; p.Kind == api.KindReservation && r != nil {
		return r.claim(), true
	}
	if p.Waveform == nil {
		return claim{}, false
	}
	running := d.before(p)
	if running == nil {
		return claim{}, false
	}
	recorded := cmp.Or(d.recorded(p), &version{Spec: api.WaveformSpec{Name: p.Name}})
	return claim{Spec: api.Spec{Waveform: &recorded.Spec, Origin: recorded.Origin}, layout: recorded.layout, Homes: running.Placement, Had: running.Holdings}, true
}

// proposed returns the claim that p makes.
func (d *Core) proposed(p api.Proposal, at layout) claim {
	old, _ := d.replaced(p)
	return claim{Spec: p.Spec, layout: at, Homes: old.Homes, Had: old.Had}
}

// asksTheSame reports whether p changes nothing that decides its placement, and runs
// where the domain has accepted it. Such a proposal needs no new check.
func (d *Core) asksTheSame(p api.Proposal) bool {
	old, ok := d.replaced(p)
	return ok && p.Takeover == nil && old.equal(layout{old.Homes, old.Had}) && sameJSON(deciding(old.Spec), deciding(p.Spec))
}

// deciding drops what does not decide placement.
func deciding(spec api.Spec) api.Spec {
	if spec.Waveform != nil {
		return api.Spec{Waveform: new(spec.Waveform.Deciding())}
	}
	spec.Origin = nil
	return spec
}

// moves counts the parts that at would take away from their homes.
func (c claim) moves(at api.Placement) int {
	moves := 0
	for name, node := range at {
		if home := c.Homes[name]; home != "" && home != node {
			moves++
		}
	}
	return moves
}

// staysPut reports whether at has nothing that is new or moved.
func (c claim) staysPut(at layout) bool {
	for name, node := range at.Placement {
		if c.Homes[name] != node || at.Holdings[name] != nil && !sameJSON(c.Had[name], at.Holdings[name]) {
			return false
		}
	}
	return true
}

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // every value here was decoded from JSON, or is made of strings
	}
	return encoded
}

func sameJSON(a, b any) bool { return bytes.Equal(encode(a), encode(b)) }

func hashJSON(value any) string {
	sum := sha256.Sum256(encode(value))
	return hex.EncodeToString(sum[:])
}
