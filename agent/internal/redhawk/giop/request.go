package giop

// The ways in which GIOP 1.2 names a request's target.
const (
	addressedByKey = iota
	addressedByProfile
	addressedByReference
)

type request struct {
	id        uint32
	oneway    bool
	key       string
	operation string
}

// readRequest reads a Request or a LocateRequest, and leaves the body at the arguments.
func readRequest(m message) (request, error) {
	var r request
	switch d := m.body; {
	case m.kind == locateRequestMessage:
		r.id, r.key = d.Ulong(), d.targetKey(m.minor)
	case m.kind != requestMessage:
		d.fail("a message of type %d in place of a request", m.kind)
	case m.minor < 2:
		d.skipServiceContexts()
		r.id, r.oneway, r.key, r.operation = d.Ulong(), !d.Bool(), d.targetKey(m.minor), d.Text()
		d.Octets() // the principal
	default:
		r.id = d.Ulong()
		r.oneway = d.primitive(4)[0]&1 == 0 // the other three bytes are reserved
		r.key, r.operation = d.targetKey(m.minor), d.Text()
		d.skipServiceContexts()
		d.alignBody()
	}
	return r, m.body.err
}

func (d *Decoder) targetKey(minor byte) string {
	if minor < 2 {
		return string(d.Octets())
	}
	var target IOR
	switch d.Ushort() {
	case addressedByKey:
		return string(d.Octets())
	case addressedByProfile:
		target.profiles = []profile{{d.Ulong(), d.Octets()}}
	case addressedByReference:
		d.Ulong() // the chosen profile; a Server's references have only one
		target = d.IOR()
	}
	endpoints, err := target.Endpoints()
	if err != nil {
		d.fail("a request has no target")
		return ""
	}
	return string(endpoints[0].Key)
}
