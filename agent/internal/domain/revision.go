package domain

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	"terraform-provider-rh/internal/api"
)

// A part's revision is a hash of all whose change restarts it. A change to how
// it is worked out would restart every component at its next apply.
//
// A small part is hashed in full. For a large one that would take its size times
// its replicas, so what the replicas have in common is summarized first. Release
// 0.1.0 hashed large parts in full too, and those keep their hashes until they change.

// largePartBytes is the size of command and variables above which a part is large.
const largePartBytes = 4 << 10

type revisionInput struct {
	Bundle     string            `json:"bundle,omitempty"`
	Command    []string          `json:"command"`
	WorkingDir *string           `json:"working_dir,omitempty"`
	Env        map[string]string `json:"env"`
	Setup      api.Setup         `json:"setup,omitzero"`
	Blacklist  string            `json:"blacklist,omitempty"`
	Launch     *api.Launch       `json:"launch,omitempty"`
	Resets     int               `json:"resets,omitempty"`
	Requeued   int               `json:"requeued,omitempty"`
	// For a large part, these stand for Command and for all of Env but its own variables.
	CommandHash string `json:"command_hash,omitempty"`
	EnvSum      []byte `json:"env_sum,omitempty"`
}

// keptHash is the full hash of a large part, which holds for as long as its summary hash is the same.
type keptHash struct {
	Summary string `json:"summary"`
	Full    string `json:"full"`
}

// hasher works out the revisions of one version.
type hasher struct {
	variables
	key string
	// commandBytes and commandHashes are by component.
	commandBytes  map[string]int64
	commandHashes map[string]string
}

func newHasher(vars variables, key string) hasher {
	return hasher{vars, key, map[string]int64{}, map[string]string{}}
}

func (h hasher) isLarge(part string) bool {
	name := api.ComponentName(part)
	if h.commandBytes[name] == 0 {
		h.commandBytes[name] = api.CommandBytes(h.Spec.Components[name].Command)
	}
	return h.commandBytes[name]+h.base(part).bytes() > largePartBytes
}

// input has only the part's own variables.
func (h hasher) input(part string) revisionInput {
	// A port's number is not known at plan. It changes only with the stream's
	// key or the listener's node, so those stand in for it.
	env := h.own(part, func(port api.PortVariable) string {
		l := h.Listeners[port.Stream]
		return string(encode([]any{port.Stream, l.Node, l.Host, port.Listens}))
	})
	c := h.Spec.Component(part)
	return revisionInput{
		Bundle: h.bundle(part), Command: c.Command, WorkingDir: c.WorkingDir, Env: env, Setup: c.Setup, Blacklist: h.Nodes[h.Placement[part]].Blacklist,
		Launch: withoutTunable(h.launch(part)), Resets: h.Choices[part].Resets, Requeued: h.Requeued[api.ComponentName(part)],
	}
}

func (h hasher) fullHash(part string) string {
	input, base := h.input(part), h.base(part)
	input.Env = api.MergeEnv(base.node.env, base.component.env, input.Env)
	return keyedHash(h.key, input)
}

func (h hasher) summaryHash(part string) string {
	input, name := h.input(part), api.ComponentName(part)
	if h.commandHashes[name] == "" {
		h.commandHashes[name] = hashJSON(input.Command)
	}
	input.Command, input.CommandHash, input.EnvSum = nil, h.commandHashes[name], h.base(part).sum(h.key)
	return keyedHash(h.key, input)
}

// setRevisions gives each part its revision. kept has the full hashes of the
// version before, and inFull the parts that run with one which the domain has lost.
func (h hasher) setRevisions(kept map[string]keptHash, inFull map[string]bool) {
	h.KeptHashes = map[string]keptHash{}
	for part := range h.Spec.Parts() {
		if !h.isLarge(part) {
			h.Revisions[part] = h.fullHash(part)
			continue
		}
		summary := h.summaryHash(part)
		h.Summarized, h.Revisions[part] = true, summary
		switch {
		case kept[part].Summary == summary:
			h.KeptHashes[part] = kept[part]
		case inFull[part]:
			h.KeptHashes[part] = keptHash{summary, h.fullHash(part)}
		default:
			continue
		}
		h.Revisions[part] = h.KeptHashes[part].Full
	}
}

// keptHashes returns those of a stored version. For one that 0.1.0 made, they are
// worked out when they are first needed.
func (v *version) keptHashes(key string) map[string]keptHash {
	if v.Summarized || v.KeptHashes != nil {
		return v.KeptHashes
	}
	v.KeptHashes = map[string]keptHash{}
	h := newHasher(v.variables(), key)
	for part := range v.Spec.Parts() {
		if h.isLarge(part) {
			v.KeptHashes[part] = keptHash{h.summaryHash(part), h.fullHash(part)}
		}
	}
	return v.KeptHashes
}

// isSummarized reports whether a part, if it is large, has its summary hash as its revision.
func (v *version) isSummarized(part string) bool {
	return v.Summarized && v.KeptHashes[part] == keptHash{}
}

// fullHashesOf returns what setRevisions needs to know of a waveform as it runs now.
func (d *Core) fullHashesOf(waveform string) (kept map[string]keptHash, inFull map[string]bool) {
	w := d.waveforms.rows[waveform]
	if w != nil && w.Current != nil {
		kept = w.Current.keptHashes(d.revisionKey())
	}
	inFull = map[string]bool{}
	for _, o := range d.orphans(waveform) {
		inFull[o.Component] = !o.Summarized
	}
	return kept, inFull
}

func keyedHash(key string, value any) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(encode(value))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
