package giop

import (
	"bytes"
	"encoding/hex"
	"errors"
	"net"
	"strconv"
	"strings"
)

const (
	iiopProfile      = 0
	alternateAddress = 3
)

// IOR refers to an object. Its profiles are kept as they came, so that it loses
// nothing when it is passed on. The zero value is the nil reference.
type IOR struct {
	TypeID   string
	profiles []profile
}

type profile struct {
	tag  uint32
	data []byte
}

// Endpoint is one way to reach an object.
type Endpoint struct {
	Minor byte // of GIOP 1.x
	Host  string
	Port  uint16
	Key   []byte
}

// Address returns HOST:PORT.
func (p Endpoint) Address() string { return net.JoinHostPort(p.Host, strconv.Itoa(int(p.Port))) }

// NewIOR makes a reference with an IIOP profile for each endpoint.
func NewIOR(typeID string, endpoints ...Endpoint) IOR {
	reference := IOR{TypeID: typeID}
	for _, endpoint := range endpoints {
		data := new(Encoder).encapsulate(func(e *Encoder) {
			e.data = append(e.data, 1, endpoint.Minor)
			e.Text(endpoint.Host)
			e.number(endpoint.Port)
			e.Octets(endpoint.Key)
			switch endpoint.Minor {
			case 1:
				e.Length(0) // components
			case 2:
				e.codeSetsOffered()
			}
		})
		reference.profiles = append(reference.profiles, profile{iiopProfile, data})
	}
	return reference
}

// ParseIOR reads what String writes.
func ParseIOR(text string) (IOR, error) {
	prefix, digits, _ := strings.Cut(text, ":")
	data, err := hex.DecodeString(digits)
	if err != nil || !strings.EqualFold(prefix, "IOR") {
		return IOR{}, malformed(`a reference is "IOR:" and pairs of hexadecimal digits`)
	}
	d := decodeEncapsulation(data)
	reference := d.IOR()
	return reference, d.err
}

// String returns "IOR:" and hexadecimal digits.
func (r IOR) String() string {
	return "IOR:" + hex.EncodeToString(new(Encoder).encapsulate(func(e *Encoder) { e.IOR(r) }))
}

// IsNil reports whether it refers to nothing.
func (r IOR) IsNil() bool { return len(r.profiles) == 0 }

// Endpoints returns at least one endpoint, in the order in which to try them.
func (r IOR) Endpoints() ([]Endpoint, error) {
	var endpoints []Endpoint
	for _, profile := range r.profiles {
		if profile.tag != iiopProfile {
			continue
		}
		d := decodeEncapsulation(profile.data)
		major := d.octet()
		if major != 1 {
			continue
		}
		first := Endpoint{Minor: min(d.octet(), newestMinor), Host: d.Text(), Port: d.Ushort(), Key: d.Octets()}
		endpoints = append(endpoints, first)
		if first.Minor > 0 {
			d.Sequence(func() {
				tag, data := d.Ulong(), d.Octets()
				if tag == alternateAddress && len(endpoints) < MaxProfiles {
					component := decodeEncapsulation(data)
					other := Endpoint{Minor: first.Minor, Host: component.Text(), Port: component.Ushort(), Key: first.Key}
					if component.err == nil {
						endpoints = append(endpoints, other)
					}
				}
			})
		}
		if d.err != nil {
			return nil, d.err
		}
	}
	if len(endpoints) == 0 {
		return nil, errors.New("the reference has no TCP address")
	}
	return endpoints[:min(len(endpoints), MaxProfiles)], nil
}

// Same reports whether both have one key at one address. The nil reference is
// the same as nothing.
func (r IOR) Same(other IOR) bool {
	ours, _ := r.Endpoints()
	theirs, _ := other.Endpoints()
	for _, a := range ours {
		for _, b := range theirs {
			if strings.EqualFold(a.Host, b.Host) && a.Port == b.Port && bytes.Equal(a.Key, b.Key) {
				return true
			}
		}
	}
	return false
}

// IOR writes a reference.
func (e *Encoder) IOR(r IOR) {
	e.Text(r.TypeID)
	e.Length(len(r.profiles))
	for _, profile := range r.profiles {
		e.Ulong(profile.tag)
		e.Octets(profile.data)
	}
}

// IOR reads a reference.
func (d *Decoder) IOR() IOR {
	r := IOR{TypeID: d.Text()}
	d.Sequence(func() {
		r.profiles = append(r.profiles, profile{d.Ulong(), d.Octets()})
		if len(r.profiles) > MaxProfiles {
			d.fail("a reference has more than %d profiles", MaxProfiles)
		}
	})
	return r
}
