package giop

// An ORB sends wide characters only once code sets have been agreed on. For narrow ones this
// names ISO 8859-1, which is also what holds without an agreement, so their bytes pass as they are.
const (
	latin1 = 0x00010001
	utf16  = 0x00010109

	codeSetsContext   = 1
	codeSetsComponent = 1
)

// codeSetsChosen writes the service contexts of a GIOP 1.2 request.
func (e *Encoder) codeSetsChosen() {
	e.Length(1)
	e.Ulong(codeSetsContext)
	e.Octets(e.encapsulate(func(inner *Encoder) {
		inner.Ulong(latin1)
		inner.Ulong(utf16)
	}))
}

// codeSetsOffered writes the components of an IIOP 1.2 profile.
func (e *Encoder) codeSetsOffered() {
	e.Length(1)
	e.Ulong(codeSetsComponent)
	e.Octets(e.encapsulate(func(inner *Encoder) {
		for _, native := range []uint32{latin1, utf16} {
			inner.Ulong(native)
			inner.Length(0) // others that it converts from
		}
	}))
}
