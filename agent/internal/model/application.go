package model

// Application is what a REDHAWK component is told of its waveform, apart from the Members.
type Application struct {
	// ID and Profile are the id and the path of the SAD.
	ID      string `json:"id,omitempty"`
	Profile string `json:"profile,omitempty"`
	// Files is the bundle of the waveform's profiles and logging configurations.
	Files string `json:"files,omitempty"`
	// Unaware is set by the SAD's option AWARE_APPLICATION. Its components get no DomainManager.
	Unaware bool `json:"unaware,omitempty"`
}

// Member is a REDHAWK component, as the others in its waveform see it.
type Member struct {
	// ID is that of the SAD's instantiation, and Profile the path of the SPD.
	ID             string `json:"id"`
	NameBinding    string `json:"name_binding"`
	Profile        string `json:"profile"`
	Implementation string `json:"implementation,omitempty"`
	Node           string `json:"node"`
	PID            int    `json:"pid,omitempty"`
	// IOR is empty until it has registered.
	IOR     string `json:"ior,omitempty"`
	Started bool   `json:"started,omitempty"`
	// Awaited is set while it is in its first launch, and has yet to register.
	Awaited bool `json:"awaited,omitempty"`
}
