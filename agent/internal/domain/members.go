package domain

import "terraform-provider-rh/agent/internal/model"

// Members tells a node of the REDHAWK components in the waveform of one of its instances.
func (d *Domain) Members(node, waveform, instance string) ([]model.Member, error) {
	d.lock()
	defer d.unlock()
	members, err := d.core.Members(node, waveform, instance)
	return committed(d, members, err)
}
