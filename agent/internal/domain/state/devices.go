package state

import "terraform-provider-rh/internal/api"

// TopicDevices is the topic of the workloads that are devices or services.
const TopicDevices = "devices"

// deviceTopics lists a workload among the devices if it is one, and among the users of each
// workload that it is connected to or is a part of.
func deviceTopics(spec api.WaveformSpec) (topics []string) {
	if spec.Kind() == api.KindDevice {
		topics = append(topics, TopicDevices)
	}
	for _, d := range spec.Devices() {
		if d.Parent.Waveform != "" {
			topics = append(topics, TopicUses(api.KindDevice, d.Parent.Waveform))
		}
	}
	for _, l := range spec.Links() {
		if _, other, crosses := Crossing(l); crosses {
			topics = append(topics, TopicUses(api.KindDevice, other.Waveform))
		}
	}
	return topics
}

// Subject names it at the start of a sentence, as a waveform or a device.
func (w *Waveform) Subject() string { return w.Kind().Subject(w.Name) }

// Kind returns KindDevice for an rh_device, and otherwise KindWaveform.
func (w *Waveform) Kind() api.Kind {
	for _, v := range w.Versions() {
		if v.Spec.Kind() == api.KindDevice {
			return api.KindDevice
		}
	}
	return api.KindWaveform
}

// FormerKind returns that of the resource which the orphans belonged to.
func FormerKind(orphans []Orphan) api.Kind {
	if len(orphans) > 0 && orphans[0].IsDevice {
		return api.KindDevice
	}
	return api.KindWaveform
}
