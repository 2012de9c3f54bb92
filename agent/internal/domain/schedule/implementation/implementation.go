// Package implementation chooses which build of a REDHAWK component a node
// runs. The solver and the launch both ask it. It does no I/O.
package implementation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// The ids of the GPP's allocation properties that every node has.
const (
	processorNameID = "DCE:fefb9c66-d14a-438d-ad59-2cfd1adb272b"
	osNameID        = "DCE:4a23ad60-0b25-4121-a630-68803a498f75"
	osVersionID     = "DCE:0f3a9a37-a342-43d8-9b7f-78dc6da74192"
	loadPerCoreID   = "DCE:3bf07b37-0c00-4e2a-8275-52bd4e391f07"
)

// Platform is a node, as far as the choice goes.
type Platform struct {
	Hardware  api.Hardware
	OSVersion string
	// Properties come from the node's DCD, by id.
	Properties map[string]api.DeviceProperty
	Interfaces map[string]model.Interface
}

// Choice is an implementation, and the interface that meets its nic_allocation.
type Choice struct {
	api.Implementation
	Interface string
}

// Choose returns the first implementation that suits the platform, as REDHAWK does. The node's load
// plays no part, so the choice is stable. An error says what each implementation needs and what the
// node has. If there are no implementations, the Choice is zero.
func Choose(implementations []api.Implementation, p Platform) (Choice, error) {
	if len(implementations) == 0 {
		return Choice{}, nil
	}
	var reasons []string
	for _, implementation := range implementations {
		choice, err := p.try(implementation)
		if err == nil {
			return choice, nil
		}
		if reason := implementation.ID + " " + err.Error(); !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return Choice{}, errors.New(strings.Join(reasons, ", and "))
}

func (p Platform) try(i api.Implementation) (Choice, error) {
	h := p.Hardware
	switch {
	case len(i.OS) > 0 && !slices.Contains(i.OS, h.OSName):
		return Choice{}, fmt.Errorf("is for %s and not %s", strings.Join(i.OS, " or "), h.OSName)
	case len(i.Processors) > 0 && !slices.Contains(i.Processors, h.ProcessorName):
		return Choice{}, fmt.Errorf("is for %s and not %s", strings.Join(i.Processors, " or "), h.ProcessorName)
	case i.MemoryMB > h.MemoryMB:
		return Choice{}, fmt.Errorf("needs a memCapacity of %d MB, of %d in all", i.MemoryMB, h.MemoryMB)
	case api.Value(i.Cores, 0) > h.CPUCores:
		return Choice{}, fmt.Errorf("needs a loadCapacity of %v cores, of %v in all", *i.Cores, h.CPUCores)
	}
	for _, match := range i.Matches {
		offered, known := p.property(match.ID)
		if !known {
			return Choice{}, lacks(match.ID)
		}
		if !property.Satisfies(offered, match.Value) {
			return Choice{}, fmt.Errorf("needs %s %s %q, and it is %q", cmp.Or(offered.Name, match.ID), offered.Action, match.Value, offered.Value)
		}
	}
	choice := Choice{Implementation: i}
	if i.NIC != nil {
		choice.Interface = p.nic(*i.NIC)
		if choice.Interface == "" {
			return Choice{}, fmt.Errorf("finds no interface for its nic_allocation (%s)", describe(*i.NIC))
		}
	}
	return choice, nil
}

func lacks(id string) error {
	direction, multicast := map[string]string{property.IngressCapacityID: "Ingress", property.EgressCapacityID: "Egress"}[id]
	if multicast {
		return fmt.Errorf("needs mcastnic%sCapacity, for which the node's DCD must set mcastnicInterface and mcastnic%[1]sTotal", direction)
	}
	return fmt.Errorf("depends on property %q, which the node lacks", id)
}

func (p Platform) property(id string) (api.DeviceProperty, bool) {
	equal := func(name, value string) api.DeviceProperty {
		return api.DeviceProperty{Name: name, Value: value, Action: "eq"}
	}
	offered, known := p.Properties[id]
	switch {
	case id == osNameID:
		return equal("os_name", p.Hardware.OSName), true
	case id == processorNameID:
		return equal("processor_name", p.Hardware.ProcessorName), true
	case known:
		return offered, true
	}
	offered, known = map[string]api.DeviceProperty{
		property.DeviceKindID: equal("device_kind", "GPP"), property.DeviceModelID: equal("device_model", "REDHAWK GPP"), osVersionID: equal("os_version", p.OSVersion),
		loadPerCoreID: {Name: "loadCapacityPerCore", Value: "1.0", Action: "gt", Numeric: true},
	}[id]
	return offered, known
}

// nic returns the first interface that meets the request. Loopback is used only if the request names
// it, and an interface of unknown speed is taken to be fast enough.
func (p Platform) nic(request api.NICRequest) string {
	for name, nic := range api.Sorted(p.Interfaces) {
		named := name == request.Interface || request.Interface == "" && !nic.Loopback
		if named && (nic.Multicast || !request.Multicast) && (nic.MbitPerSecond == 0 || nic.MbitPerSecond >= request.MbitPerSecond) {
			return name
		}
	}
	return ""
}

func describe(request api.NICRequest) string {
	description := cmp.Or(request.Interface, "any") + " that is up"
	if request.MbitPerSecond > 0 {
		description += fmt.Sprintf(", %v Mbit/s", request.MbitPerSecond)
	}
	if request.Multicast {
		description += ", multicast"
	}
	return description
}
