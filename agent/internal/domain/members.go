package domain

import (
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
)

// Members tells a node of the REDHAWK components in the waveform of one of its instances.
func (d *Domain) Members(node string, request nodeapi.MembersRequest) ([]model.Member, error) {
	d.lock()
	defer d.unlock()
	members, err := d.core.Members(node, request)
	return committed(d, members, err)
}
