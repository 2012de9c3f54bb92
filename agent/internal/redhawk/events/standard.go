package events

import (
	"slices"

	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// Category is what a Source is, as StandardEvent::SourceCategoryType numbers it.
type Category uint32

// The categories of which the domain or rh-agent attach tells.
const (
	DeviceManagerSource Category = 0
	DeviceSource        Category = 1
	ChannelSource       Category = 3
	ApplicationSource   Category = 4
	ServiceSource       Category = 5
)

// Source is an object of which ODM_Channel tells.
type Source struct {
	Category Category
	ID, Name string
}

// Sources are the objects of a domain, each with whether it is started. That is told only of an application.
type Sources map[Source]bool

var (
	text       = &giop.TypeCode{Kind: giop.String}
	object     = &giop.TypeCode{Kind: giop.Objref, ID: "IDL:omg.org/CORBA/Object:1.0", Name: "Object"}
	categories = enumType("StandardEvent", "SourceCategoryType", "DEVICE_MANAGER", "DEVICE", "APPLICATION_FACTORY", "EVENT_CHANNEL", "APPLICATION", "SERVICE")
	states     = enumType("ExtendedEvent", "ResourceStateChangeType", "STOPPED", "STARTED")

	removedType = structType("StandardEvent", "DomainManagementObjectRemovedEventType",
		field("producerId", text), field("sourceId", text), field("sourceName", text), field("sourceCategory", categories))
	addedType = structType("StandardEvent", "DomainManagementObjectAddedEventType",
		append(slices.Clone(removedType.Members), field("sourceIOR", object))...)
	stateChangeType = structType("ExtendedEvent", "ResourceStateChangeEventType",
		field("sourceId", text), field("sourceName", text), field("stateChangeFrom", states), field("stateChangeTo", states))
	terminationType = structType("StandardEvent", "AbnormalComponentTerminationEventType",
		field("deviceId", text), field("componentId", text), field("applicationId", text))
)

func field(name string, t *giop.TypeCode) giop.Member { return giop.Member{Name: name, Type: t} }

func structType(module, name string, members ...giop.Member) *giop.TypeCode {
	return &giop.TypeCode{Kind: giop.Struct, ID: "IDL:" + module + "/" + name + ":1.0", Name: name, Members: members}
}

func enumType(module, name string, values ...string) *giop.TypeCode {
	t := structType(module, name)
	t.Kind = giop.Enum
	for _, value := range values {
		t.Members = append(t.Members, giop.Member{Name: value})
	}
	return t
}

func encode(t *giop.TypeCode, members ...any) []byte {
	event, _ := giop.NewRawAny(giop.Any{Type: t, Value: members}) // Only a NUL would fail, which no name or id has.
	return event
}

// Changes returns the events of ODM_Channel that lead from before to after.
func Changes(before, after Sources) (events [][]byte) {
	const stopped, started = uint32(0), uint32(1)
	for source, wasStarted := range before {
		isStarted, exists := after[source]
		if wasStarted && !isStarted {
			events = append(events, encode(stateChangeType, source.ID, source.Name, started, stopped))
		}
		if !exists {
			events = append(events, encode(removedType, face.DomainIdentifier, source.ID, source.Name, uint32(source.Category)))
		}
	}
	for source, isStarted := range after {
		wasStarted, existed := before[source]
		if !existed {
			events = append(events, added(source, giop.IOR{}))
		}
		if isStarted && !wasStarted {
			events = append(events, encode(stateChangeType, source.ID, source.Name, stopped, started))
		}
	}
	return events
}

func added(source Source, reference giop.IOR) []byte {
	return encode(addedType, face.DomainIdentifier, source.ID, source.Name, uint32(source.Category), reference)
}

// Termination returns the event by which a GPP tells IDM_Channel that a component has crashed.
func Termination(device, component, application string) []byte {
	return encode(terminationType, device, component, application)
}

// WithSource gives the domain's event about an added object the reference that locate has for it. It leaves other events as they are.
func WithSource(event giop.RawAny, locate func(Source) giop.IOR) []byte {
	decoded, err := event.Decode()
	members, _ := decoded.Value.([]any)
	if err != nil || decoded.Type.ID != addedType.ID || len(members) != len(addedType.Members) || members[0] != face.DomainIdentifier {
		return event
	}
	id, _ := members[1].(string)
	name, _ := members[2].(string)
	category, _ := members[3].(uint32)
	source := Source{Category(category), id, name}
	return added(source, locate(source))
}
