package schedule

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// A part's revision is a hash of what model.Process.RestartsOn lists. A change to how it is
// worked out would restart every component at its next apply.
//
// A small part is hashed in full. For a large one that would take its size times
// its replicas, so what the replicas have in common is summarized first. Release
// 0.1.0 hashed large parts in full too, and those keep their hashes until they change.

// largePartBytes is the size of command and variables above which a part is large.
const largePartBytes = 4 << 10

// Hasher works out the revisions of one version.
type Hasher struct {
	state.Variables
	key string
	// commandBytes and commandHashes are by component.
	commandBytes  map[string]int64
	commandHashes map[string]string
}

// NewHasher returns one whose hashes are keyed with key.
func NewHasher(vars state.Variables, key string) Hasher {
	return Hasher{vars, key, map[string]int64{}, map[string]string{}}
}

func (h Hasher) isLarge(part string) bool {
	name := api.ComponentName(part)
	if h.commandBytes[name] == 0 {
		h.commandBytes[name] = api.CommandBytes(h.Spec.Components[name].Command)
	}
	return h.commandBytes[name]+h.Base(part).Bytes() > largePartBytes
}

// process returns what a part is launched with. Its Env has only the part's own variables.
func (h Hasher) process(part string) model.Process {
	env := h.Own(part, h.addressKey)
	return model.Process{
		Component: h.Spec.Component(part), Bundle: h.Bundle(part), Env: env, Blacklist: h.Nodes[h.Placement[part]].Blacklist,
		Launch: h.Launch(part), Resets: h.Choices[part].Resets, Requeued: h.Requeued[api.ComponentName(part)],
	}
}

// addressKey stands for an address in a revision. The number of a port that the domain chooses is not known at
// plan. It changes only with the stream's key, the listener's node or a renewal, so those stand in for it.
func (h Hasher) addressKey(port api.PortVariable) string {
	l := h.ListenerOf(port.Stream)
	key := []any{port.Stream, l.Node, l.Host, port.Listens}
	switch _, crosses := h.Peers[port.Stream]; {
	case crosses:
		key = append(key, l.Port)
	case l.FixedFor != "":
		key = append(key, l.Port, l.FixedFor)
	case l.Renewals > 0:
		key = append(key, "renewal", l.Renewals)
	}
	return string(state.Encode(key))
}

// FullHash hashes all that a part is launched with.
func (h Hasher) FullHash(part string) string {
	p, base := h.process(part), h.Base(part)
	p.Env = api.MergeEnv(base.Node.Env, base.Component.Env, p.Env)
	return state.KeyedHash(h.key, p.RestartsOn())
}

// SummaryHash is FullHash with the command and the shared variables replaced by their hashes.
func (h Hasher) SummaryHash(part string) string {
	p, name := h.process(part), api.ComponentName(part)
	if h.commandHashes[name] == "" {
		h.commandHashes[name] = state.HashJSON(p.Component.Command)
	}
	p.Component.Command, p.CommandHash, p.EnvSum = nil, h.commandHashes[name], h.Base(part).Sum(h.key)
	return state.KeyedHash(h.key, p.RestartsOn())
}

// setRevisions gives each part its revision. A large part keeps a hash from release 0.1.0 while it is unchanged: kept
// has those of the version before, and inFull names the orphans that run with one.
func (h Hasher) setRevisions(kept map[string]state.KeptHash, inFull map[string]bool) {
	h.KeptHashes = map[string]state.KeptHash{}
	for part := range h.Spec.Parts() {
		if !h.isLarge(part) {
			h.Revisions[part] = h.FullHash(part)
			continue
		}
		summary := h.SummaryHash(part)
		h.Summarized, h.Revisions[part] = true, summary
		switch {
		case kept[part].Summary == summary:
			h.KeptHashes[part] = kept[part]
		case inFull[part]:
			h.KeptHashes[part] = state.KeptHash{Summary: summary, Full: h.FullHash(part)}
		default:
			continue
		}
		h.Revisions[part] = h.KeptHashes[part].Full
	}
}

// keptHashes returns those of a stored version. For one that 0.1.0 made, they are
// worked out when they are first needed.
func keptHashes(v *state.Version, key string) map[string]state.KeptHash {
	if v.Summarized || v.KeptHashes != nil {
		return v.KeptHashes
	}
	v.KeptHashes = map[string]state.KeptHash{}
	h := NewHasher(v.Variables(), key)
	for part := range v.Spec.Parts() {
		if h.isLarge(part) {
			v.KeptHashes[part] = state.KeptHash{Summary: h.SummaryHash(part), Full: h.FullHash(part)}
		}
	}
	return v.KeptHashes
}

// IsSummarized reports whether a part, if it is large, has its summary hash as its revision.
func IsSummarized(v *state.Version, part string) bool {
	return v.Summarized && v.KeptHashes[part] == state.KeptHash{}
}

// fullHashesOf returns what setRevisions needs to know of a waveform as it runs now.
func (sch *Scheduler) fullHashesOf(waveform string) (kept map[string]state.KeptHash, inFull map[string]bool) {
	w := sch.Waveforms.Rows[waveform]
	if w != nil && w.Current != nil {
		kept = keptHashes(w.Current, sch.RevisionKey())
	}
	inFull = map[string]bool{}
	for _, o := range sch.OrphansOf(waveform) {
		inFull[o.Component] = !o.Summarized
	}
	return kept, inFull
}
