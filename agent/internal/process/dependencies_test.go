package process

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestServiceIn(t *testing.T) {
	for membership, want := range map[string]string{
		"0::/system.slice/gpp.service\n":                                                   "gpp.service",
		"0::/system.slice/gpp.service/workers\n":                                           "gpp.service",
		"4:memory:/system.slice/other.service\n1:name=systemd:/system.slice/gpp.service\n": "gpp.service",
		"1:name=systemd:/system.slice/gpp.service\n0::/\n":                                 "gpp.service",
		"10:cpu:/system.slice/sshd.service\n1:name=systemd:/user.slice/session-1.scope\n":  "",
		"0::/user.slice/user-1000.slice/user@1000.service/app.slice/terminal.scope\n":      "",
		"0::/user.slice/user-1000.slice/user@1000.service/app.slice/radio.service\n":       "radio.service",
		"0::/\n": "",
		"":       "",
	} {
		assert.Equal(t, want, serviceIn(membership), membership)
	}
}
