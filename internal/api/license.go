package api

// MaxLicenses bounds the size of a pool.
const MaxLicenses = 1_000_000

// LicenseSpec describes a pool of licences that jobs draw on.
type LicenseSpec struct {
	Name  string `json:"name"`
	Total int64  `json:"total"`
	// These tell a licence server that a job was suspended, and that it is to resume.
	ReleaseCommand []string `json:"release_command,omitzero"`
	AcquireCommand []string `json:"acquire_command,omitzero"`
}

func (s LicenseSpec) check(c *checker) {
	c.name(Path{"name"}, s.Name)
	c.count(Path{"total"}, &s.Total, 0, MaxLicenses)
	c.optionalCommand(Path{"release_command"}, s.ReleaseCommand)
	c.optionalCommand(Path{"acquire_command"}, s.AcquireCommand)
}
