package server

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/token"
)

// The domain has no waveform, so a call that is let through ends as not found.
func TestOnlyListedCallsArePassedOnAndOnlyForTheirRole(t *testing.T) {
	s := serve(t)
	const passed, forbidden, unlisted = http.StatusNotFound, http.StatusForbidden, http.StatusBadRequest
	for _, c := range []struct {
		port, operation   string
		planner, operator int
	}{
		{"", "query", passed, passed},
		{"out", "_get_statistics", passed, passed},
		{"", "_set_log_level", forbidden, passed},
		{"in", "pushPacket", forbidden, passed},
		{"", "configure", unlisted, unlisted},
		{"", "stop", unlisted, unlisted},
		{"", "releaseObject", unlisted, unlisted},
		{"", "setLogConfigURL", unlisted, unlisted},
		{"out", "connectPort", unlisted, unlisted},
		{"out", "disconnectPort", unlisted, unlisted},
		{"out", "_get_connections", unlisted, unlisted},
		{"in", "setTunerCenterFrequency", unlisted, unlisted},
	} {
		for role, want := range map[token.Role]int{token.Planner: c.planner, token.Operator: c.operator} {
			status, body := s.call(s.token(role), fmt.Sprintf(`POST /v1/calls/w {"component": "c", "port": %q, "operation": %q}`, c.port, c.operation))
			assert.Equal(t, want, status, "%s as %s: %s", c.operation, role, body)
		}
	}
}
