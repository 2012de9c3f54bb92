package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNearest(t *testing.T) {
	known := []string{"cpu_cores", "env", "os", "replicas", "requires_mounts", "resources", "restart", "role", "source", "start_order", "stop_timeout"}
	for typed, meant := range map[string]string{
		"cpu_core": "cpu_cores", "replica": "replicas", "require_mounts": "requires_mounts", "restart_policy": "restart",
		"environment": "env", "Source": "source", "startOrder": "start_order", "timeout": "stop_timeout", "colour": "", "": "",
	} {
		assert.Equal(t, meant, Nearest(typed, known), typed)
	}
}
