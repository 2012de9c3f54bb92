package face

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

// maxRequests is how many allocations one call may ask for.
const maxRequests = 256

// Allocation is one that is held. Device is an IOR.
type Allocation struct {
	Device     string
	Properties []api.Property
}

// Allocator makes and releases the allocations of one instance.
type Allocator interface {
	// Allocate returns an empty id if no device meets the request. Unless devices is empty, only those IORs will do.
	Allocate(wants []api.Want, devices []string) (id string, held Allocation, err error)
	// Held returns its allocations by id.
	Held() (map[string]Allocation, error)
	Release(id string) error
}

// AllocationManager is a CF::AllocationManager that knows only the allocations of one instance.
type AllocationManager struct {
	At       *giop.Listener
	Instance string
	Allocator
}

// Object returns it for a Server.
func (m AllocationManager) Object() *giop.Object {
	return &giop.Object{Types: []string{AllocationManagerID}, Owner: m.Instance, Slow: true, Serve: m.serve}
}

func (m AllocationManager) serve(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
	switch operation {
	case "_get_domainMgr":
		results.IOR(m.At.Reference(DomainKind, m.Instance, DomainManagerID))
		return nil
	case "allocate", "allocateLocal":
		return m.allocate(arguments, results)
	case "deallocate":
		return m.deallocate(arguments)
	case "allocations", "localAllocations":
		return m.list(arguments, results)
	}
	return giop.ErrNotServed
}

type allocationRequest struct {
	id      string
	values  []sca.Value
	devices []string
}

func readAllocationRequest(d *giop.Decoder) allocationRequest {
	r := allocationRequest{id: d.Text(), values: sca.ReadValues(d)}
	readTexts(d) // The device pools, which REDHAWK ignores too.
	d.Sequence(func() { r.devices = append(r.devices, d.IOR().String()) })
	d.Text() // the source's id
	return r
}

func (r allocationRequest) wants() (wants []api.Want, err error) {
	for _, value := range r.values {
		text, err := value.JSON(api.Property{})
		if err != nil {
			return nil, err
		}
		wants = append(wants, api.Want{ID: value.ID, Value: text})
	}
	return wants, nil
}

// allocate leaves a request that no device meets out of its answer, as REDHAWK does. If it raises an error, it holds nothing.
func (m AllocationManager) allocate(arguments *giop.Decoder, results *giop.Encoder) error {
	var requests []allocationRequest
	arguments.Sequence(func() { requests = append(requests, readAllocationRequest(arguments)) })
	if arguments.Err() != nil || len(requests) > maxRequests {
		return &giop.SystemException{Name: "IMP_LIMIT"}
	}
	var ids, requestIDs []string
	held := map[string]Allocation{}
	for _, request := range requests {
		id, answer, err := m.allocateOne(request)
		if err != nil {
			for _, made := range ids {
				_ = m.Release(made) // Otherwise it is released when the component ends.
			}
			return giop.Raise("IDL:CF/AllocationManager/AllocationError:1.0", func(e *giop.Encoder) {
				e.Ushort(0)
				e.Text(api.Printable(err.Error()))
			})
		}
		if id != "" {
			ids, requestIDs, held[id] = append(ids, id), append(requestIDs, request.id), answer
		}
	}
	results.Length(len(ids))
	for i, id := range ids {
		results.Text(requestIDs[i])
		results.Text(id)
		writeAllocation(results, held[id])
	}
	return nil
}

func (m AllocationManager) allocateOne(request allocationRequest) (string, Allocation, error) {
	wants, err := request.wants()
	if err != nil {
		return "", Allocation{}, err
	}
	return m.Allocate(wants, request.devices)
}

// writeAllocation writes the properties, the device and its DeviceManager. That is nil, as it would lead to the device's files.
func writeAllocation(results *giop.Encoder, held Allocation) {
	values, _ := sca.ValuesOf(held.Properties) // The device has been sent the same.
	device, _ := giop.ParseIOR(held.Device)    // It is nil while the device is down.
	sca.WriteValues(results, values)
	results.IOR(device)
	results.IOR(giop.IOR{})
}

// deallocate releases those that it knows, even if it raises an error for others.
func (m AllocationManager) deallocate(arguments *giop.Decoder) error {
	ids := readTexts(arguments)
	held, err := m.Held()
	unknown := unknownAllocations(ids, held)
	for id := range held {
		if err == nil && arguments.Err() == nil && slices.Contains(ids, id) {
			err = m.Release(id)
		}
	}
	if err != nil {
		return errTransient
	}
	return unknown
}

func (m AllocationManager) list(arguments *giop.Decoder, results *giop.Encoder) error {
	ids := readTexts(arguments)
	held, err := m.Held()
	if err != nil {
		return errTransient
	}
	listed := slices.DeleteFunc(slices.Sorted(maps.Keys(held)), func(id string) bool { return len(ids) > 0 && !slices.Contains(ids, id) })
	results.Length(len(listed))
	for _, id := range listed {
		results.Text(id)
		results.Text(DomainName)
		writeAllocation(results, held[id])
		results.Text("") // the source's id
	}
	return unknownAllocations(ids, held)
}

// unknownAllocations returns the exception for the ids that are not held, or nil.
func unknownAllocations(ids []string, held map[string]Allocation) error {
	unknown := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		_, known := held[id]
		return known
	})
	if len(unknown) == 0 {
		return nil
	}
	return giop.Raise("IDL:CF/AllocationManager/InvalidAllocationId:1.0", func(e *giop.Encoder) {
		e.Length(len(unknown))
		for _, id := range unknown {
			e.Text(id)
		}
	})
}

func readTexts(d *giop.Decoder) (texts []string) {
	d.Sequence(func() { texts = append(texts, d.Text()) })
	return texts
}
