package state

import (
	"encoding/json"
	"maps"

	"terraform-provider-rh/agent/internal/dedup"
)

const (
	waveformsTable = "waveforms"
	statusesTable  = "statuses"
	memosTable     = "memos"
)

// BulkyTables are those whose records grow with the number of instances.
var BulkyTables = []string{waveformsTable, statusesTable, memosTable}

// storedWaveform is a waveform as every release stores it.
type storedWaveform struct {
	Waveform
	Rollout *storedRollout `json:"rollout,omitempty"`
	// encoding is set on the way into the store, when only the fields that are large need a visit.
	encoding bool
}

// storedRollout has flags in place of the phase. That is the form of release 0.1.0,
// whose agents may still take over the domain while a fleet is being upgraded.
type storedRollout struct {
	Rollout
	Automatic bool `json:"automatic,omitempty"`
	Destroy   bool `json:"destroy,omitempty"`
	Settled   bool `json:"settled,omitempty"`
}

func toStored(w *Waveform) *storedWaveform {
	stored := &storedWaveform{Waveform: *w, encoding: true}
	if r := w.Rollout; r != nil {
		stored.Rollout = &storedRollout{Rollout: *r, Automatic: r.Phase == Replacing, Destroy: r.Phase == Destroying, Settled: r.Phase == CleaningUp}
	}
	return stored
}

func (s *storedWaveform) toWaveform() *Waveform {
	if s.Rollout != nil {
		s.Rollout.Phase = s.Rollout.phase()
		s.Waveform.Rollout = &s.Rollout.Rollout
	}
	// The per_node replicas are not stored with the spec, as they follow from the placement.
	for _, v := range s.Versions() {
		v.Spec = v.Spec.Placed(v.Placement)
	}
	return &s.Waveform
}

// phase goes by the first flag that is set, since 0.1.0 left the others set in a destroy.
func (r *storedRollout) phase() Phase {
	switch {
	case r.Destroy:
		return Destroying
	case r.Automatic:
		return Replacing
	case r.Failure != nil:
		return RollingBack
	case r.Settled:
		return CleaningUp
	case r.Found != nil:
		return Adopting
	}
	return Deploying
}

// waveformCodec stores one copy of each large value. A waveform's record repeats what
// its replicas have in common, and the env of each of its nodes.
type waveformCodec struct{ shared *dedup.Table }

func (c *waveformCodec) open(records Reader) (err error) {
	c.shared, err = dedup.Open(records)
	return err
}

func (c *waveformCodec) decode(key string, value []byte) (*Waveform, error) {
	stored := &storedWaveform{}
	err := c.shared.Decode(key, value, stored, stored.largeFields)
	w := stored.toWaveform()
	w.updateDefaults()
	return w, err
}

func (c *waveformCodec) encode(key string, w *Waveform) ([]byte, error) {
	if w == nil {
		c.shared.Release(key)
		return nil, nil
	}
	stored := toStored(w)
	return c.shared.Encode(key, stored, stored.largeFields)
}

// TrimShared frees the memory of the large values that no waveform has any longer.
func (db *DB) TrimShared() { db.waveformCodec.shared.Trim() }

// largeFields visits the fields that may be large. It first copies the parts of the record
// that lead to them, so the waveform in memory is not changed. The paths are stored, and must not change.
func (s *storedWaveform) largeFields(visit dedup.Visit) {
	s.Instances = maps.Clone(s.Instances)
	for id, in := range s.Instances {
		if s.encoding && !dedup.HasLarge(&in.Assignment) {
			continue
		}
		in = new(*in)
		dedup.Assignment(visit, id+".", &in.Assignment)
		s.Instances[id] = in
	}
	s.Current = s.Current.withFieldsVisited(visit, "current.")
	if r := s.Rollout; r != nil {
		r.Next, r.Found = r.Next.withFieldsVisited(visit, "next."), r.Found.withFieldsVisited(visit, "found.")
	}
}

// withFieldsVisited returns a copy of v, which may be nil.
func (v *Version) withFieldsVisited(visit dedup.Visit, prefix string) *Version {
	if v == nil {
		return nil
	}
	v = new(*v)
	v.Nodes = maps.Clone(v.Nodes)
	for node, settings := range v.Nodes {
		visit(prefix+node+".env", &settings.Env)
		visit(prefix+node+".blacklist", &settings.Blacklist)
		v.Nodes[node] = settings
	}
	return v
}

// StoredBundles adds to bundles those of the waveforms and the nodes in a store.
func StoredBundles(records Reader, bundles map[string]bool) error {
	err := records.Each(nodesTable, func(_ string, value []byte) error {
		var n Node
		err := json.Unmarshal(value, &n)
		n.AddBundles(bundles)
		return err
	})
	if err != nil {
		return err
	}
	return records.Each(waveformsTable, func(_ string, value []byte) error {
		var stored storedWaveform
		_, err := dedup.DecodeSmallFields(value, &stored)
		stored.toWaveform().AddBundles(bundles)
		return err
	})
}

// AddBundles adds those of every version that runs, is being rolled out or may be rolled back to.
func (w *Waveform) AddBundles(bundles map[string]bool) {
	for _, v := range w.Versions() {
		for _, hash := range v.Spec.SourceHashes {
			bundles[hash] = true
		}
	}
}
