package api

import (
	"encoding/json"
	"maps"
	"slices"
)

// Limits on lists and maps. The domain's work on one is multiplied by the number
// of components or of nodes, so the size of a request alone would not bound it.
const (
	// MaxEntries bounds a set of labels or device_requires, and a component's
	// processors, requires_mounts, filers and licenses.
	MaxEntries = 256
	// MaxResourceRequests bounds the entries of resources in a waveform, and MaxPoolUses
	// those of filers and licenses. Each replica counts, as it gets a grant for each.
	MaxResourceRequests = 5_000
	MaxPoolUses         = 20_000
	MaxCandidateNodes   = 10_000
	MaxImplementations  = 1_024 // of one REDHAWK component
	MaxCPUListBytes     = 4 << 10
	MaxUnknownValues    = 100_000
	// MaxRequestValues bounds the list elements and object members in the JSON of a
	// request, as each can take a hundred times more memory than text.
	MaxRequestValues = 300_000
	// A Question may have MaxComponents waveforms, with this many components,
	// connected pairs and entries of nodes in all.
	MaxQuestionComponents = 5_000
	MaxQuestionPairs      = 100_000
	MaxQuestionNodes      = 20_000
	maxWordBytes          = 255
)

// atMost reports whether a count is within its limit. An unknown value is empty,
// so unlike other checks this one holds even where a request says that it is unknown.
func (c *checker) atMost(path Path, count, limit int, what string) bool {
	if count > limit {
		c.refuse(path, "there are %d %s, and the limit is %d", count, what, limit)
	}
	return count <= limit
}

// size is how many parts a component has.
func (s WaveformSpec) size(component string) int64 {
	if s.Components[component].IsPerNode() && s.Components[component].Replicas == nil {
		return int64(len(s.PartsOf(component)))
	}
	return Value(s.Components[component].Replicas, 1)
}

// counts returns the number of parts, and of the pairs of them that are connected.
// A replica that listens has an address even if nothing dials it, and counts as a pair.
func (s WaveformSpec) counts() (parts, pairs int64) {
	for name := range s.Components {
		parts += s.size(name)
	}
	for _, connection := range s.PlainConnections() {
		listener, dialer := connection.Ends()
		if s.pairsByNode(connection) {
			pairs += s.size(listener)
		} else {
			pairs += s.size(listener) * max(1, s.size(dialer))
		}
	}
	return parts, pairs
}

func (s WaveformSpec) resourceRequests() (count int) {
	for name, component := range s.Components {
		count += int(s.size(name)) * len(component.Resources)
	}
	return count
}

// checkSize comes before anything that lists the parts, and reports whether that is safe.
func (s WaveformSpec) checkSize(c *checker) bool {
	if !c.atMost(Path{"components"}, len(s.Components), MaxComponents, "components") {
		return false
	}
	for name := range Sorted(s.Components) {
		if s.Components[name].IsPerNode() && s.size(name) > MaxComponents {
			c.refuse(Path{"components", name, "per_node"}, "more than %d nodes suit %s, and that is the limit of a waveform's replicas; narrow them with node_labels", MaxComponents, name)
			return false
		}
		if s.size(name) < 0 || s.size(name) > MaxComponents {
			c.refuse(Path{"components", name, "replicas"}, "%d is not a number of replicas from 0 to %d", s.size(name), MaxComponents)
			return false
		}
	}
	before := len(c.problems)
	switch parts, pairs := s.counts(); {
	case parts > MaxComponents:
		c.refuse(Path{"components"}, "the waveform has %d components, replicas counted, and the limit is %d", parts, MaxComponents)
	case len(s.Connections)+len(s.ExternalPorts) > MaxConnections:
		c.refuse(Path{"connections"}, "the waveform has %d connections, and the limit is %d", len(s.Connections)+len(s.ExternalPorts), MaxConnections)
	case pairs > MaxConnectedPairs:
		c.refuse(Path{"connections"}, "the connections join %d pairs of replicas, and the limit is %d", pairs, MaxConnectedPairs)
	case parts == 0 && len(s.Components) > 0:
		c.fail(Path{"components"}, "every component has 0 replicas; to keep a waveform that runs nothing, set started = false")
	}
	c.atMost(Path{"collocations"}, len(s.Collocations), MaxComponents, "collocations")
	c.atMost(Path{"node_labels"}, len(s.NodeLabels), MaxEntries, "entries")
	c.atMost(Path{"connections"}, len(slices.Concat(slices.Collect(maps.Values(s.FixedPorts()))...)), MaxEntries, "fixed ports")
	poolUses := 0
	for name, component := range Sorted(s.Components) {
		s.checkComponentSize(c, name)
		poolUses += int(s.size(name)) * (len(component.Filers) + len(component.Licenses))
	}
	c.atMost(Path{"components"}, s.tunerRequests(), MaxTunerRequests, "entries of tuners, replicas counted")
	c.atMost(Path{"components"}, poolUses, MaxPoolUses, "entries of filers and licenses, replicas counted")
	c.atMost(Path{"components"}, s.resourceRequests(), MaxResourceRequests, "entries of resources, replicas counted")
	for name, connection := range Sorted(s.PlainConnections()) {
		c.atMost(Path{"connections"}, len(name), maxWordBytes, "bytes in a connection's name")
		for _, end := range []string{connection.From, connection.To} {
			if s.Components[parseEnd(end).Component].replicated() {
				c.atMost(s.ConnectionPath(name), len(end), maxWordBytes, "bytes in the name of a port")
			}
		}
	}
	if s.Assembly != nil {
		s.Assembly.checkSize(c)
	}
	return len(c.problems) == before
}

func (s WaveformSpec) checkComponentSize(c *checker, name string) {
	component, at := s.Components[name], Path{"components", name}
	c.atMost(Path{"components"}, len(name), maxWordBytes, "bytes in a component's name")
	c.atMost(Path{"source_hashes"}, len(s.SourceHashes[name]), maxWordBytes, "bytes in a hash")
	c.atMost(at.To("working_dir"), len(Value(component.WorkingDir, "")), MaxPathBytes, "bytes in the path")
	c.atMost(at.To("not_with"), len(component.NotWith), MaxComponents, "entries")
	c.atMost(at.To("processors"), len(component.Processors), MaxEntries, "entries")
	c.atMost(at.To("device_requires"), len(component.DeviceRequires), MaxEntries, "entries")
	c.atMost(at.To("node_labels"), len(component.NodeLabels), MaxEntries, "entries")
	c.atMost(at.To("requires_mounts"), len(component.RequiresMounts), MaxEntries, "entries")
	c.atMost(at.To("filers"), len(component.Filers), MaxEntries, "entries")
	c.atMost(at.To("licenses"), len(component.Licenses), MaxEntries, "entries")
	c.atMost(at, len(component.Implementations), MaxImplementations, "implementations")
	if component.Replicas != nil && (component.Program != nil || len(component.Implementations) > 0) {
		c.refuse(at.To("replicas"), "an instance of a SAD is one component; list it several times in the SAD")
	}
}

// checkSize bounds what each node's ComponentHost and each link to an external port repeat.
func (a Assembly) checkSize(c *checker) {
	at := Path{"sad_file"}
	c.atMost(at, encodedBytes(a.Host), MaxArgumentBytes, "bytes in the profile of the ComponentHost")
	for _, port := range a.Ports {
		c.atMost(at, len(port.Port), maxWordBytes, "bytes in the name of an external port")
	}
}

// Validate lists what is wrong with the waveforms of q, or with their number.
func (q Question) Validate() []Problem {
	c := newChecker(nil)
	if !c.atMost(Path{"waveforms"}, len(q.Waveforms), MaxComponents, "waveforms") {
		return c.problems
	}
	var parts, pairs, requests, nodes int
	for i := range q.Waveforms {
		spec := &q.Waveforms[i]
		problems := Proposal{Kind: KindWaveform, Name: spec.Name, Spec: Spec{Waveform: spec}}.Validate(nil)
		if len(problems) > 0 {
			return problems
		}
		ownParts, ownPairs := spec.counts()
		parts, pairs, requests = parts+int(ownParts), pairs+int(ownPairs), requests+spec.resourceRequests()+spec.tunerRequests()
		nodes += len(spec.Nodes)
	}
	c.atMost(Path{"waveforms"}, parts, MaxQuestionComponents, "components in all, replicas counted")
	c.atMost(Path{"waveforms"}, pairs, MaxQuestionPairs, "connected pairs of replicas in all")
	c.atMost(Path{"waveforms"}, nodes, MaxQuestionNodes, "entries of nodes in all")
	c.atMost(Path{"waveforms"}, requests, MaxResourceRequests, "entries of resources and tuners in all, replicas counted")
	return c.problems
}

func encodedBytes(value any) int {
	encoded, _ := json.Marshal(value) // it was decoded from JSON, or made from a profile
	return len(encoded)
}

// CountValues returns the number that MaxRequestValues bounds, without decoding
// the JSON. It counts the commas between values, so it misses the first of each list.
func CountValues(encoded []byte) (count int) {
	inString := false
	for i := 0; i < len(encoded); i++ {
		switch encoded[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		case ',':
			if !inString {
				count++
			}
		}
	}
	return count
}
