package domain

import "terraform-provider-rh/agent/internal/nodeapi"

// Allocate orders an allocation that a component has asked for, or says how it stands if that has been done.
func (d *Domain) Allocate(node string, request nodeapi.AllocationRequest) (nodeapi.AllocationAnswer, error) {
	d.lock()
	defer d.unlock()
	answer, err := d.core.Allocate(node, request)
	return committed(d, answer, err)
}

// Allocations returns, by id, those that an instance has asked for.
func (d *Domain) Allocations(node, waveform, instance string) (map[string]nodeapi.AllocationAnswer, error) {
	d.lock()
	defer d.unlock()
	answers, err := d.core.Allocations(node, waveform, instance)
	return committed(d, answers, err)
}

// Deallocate has one of them released.
func (d *Domain) Deallocate(node string, ref nodeapi.AllocationRef) error {
	d.lock()
	defer d.unlock()
	d.core.Deallocate(node, ref)
	return d.commit()
}
