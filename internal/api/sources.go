package api

// Shipped is a file or a folder that a spec names on the machine that runs Terraform.
type Shipped struct {
	Source  string
	Exclude []string
	// At is the component or the accelerator that has it.
	At Path
}

// Shipped returns the sources of a waveform's components or a node's accelerators, by their keys in Bundles.
func (s Spec) Shipped() map[string]Shipped {
	all := map[string]Shipped{}
	for name, c := range Value(s.Waveform, WaveformSpec{}).Components {
		if c.Source != nil {
			all[name] = Shipped{Source: *c.Source, Exclude: c.SourceExclude, At: Path{"components", name}}
		}
	}
	for slot, provider := range Value(s.Node, NodeSpec{}).ResourceProviders {
		for name, a := range provider.Accelerators {
			if a.Source != nil {
				all[AcceleratorProvider(slot, name)] = Shipped{Source: *a.Source, At: Path{"resource_providers", slot, "accelerators", name}}
			}
		}
	}
	return all
}

// Bundles returns the SourceHashes of a waveform or a node.
func (s Spec) Bundles() map[string]string {
	if s.Node != nil {
		return s.Node.SourceHashes
	}
	return Value(s.Waveform, WaveformSpec{}).SourceHashes
}

// SetBundles sets the SourceHashes of a waveform or a node.
func (s Spec) SetBundles(hashes map[string]string) {
	if s.Node != nil {
		s.Node.SourceHashes = hashes
	} else {
		s.Waveform.SourceHashes = hashes
	}
}

func (s NodeSpec) checkSourceHashes(c *checker) {
	shipped := Spec{Node: &s}.Shipped()
	for key, hash := range Sorted(s.SourceHashes) {
		_, hasSource := shipped[key]
		if !hasSource || !ValidHash(hash) {
			c.fail(Path{"source_hashes"}, "%.80q needs to be a slot and an accelerator with a source, and its value a SHA-256", key)
		}
	}
}
