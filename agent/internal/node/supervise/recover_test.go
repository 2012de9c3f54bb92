package supervise

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/model"
)

func TestAfterARebootSeparateDevicesComeBackInTheirOrder(t *testing.T) {
	ranBefore := func(name string, order int64, launch *model.Launch) (r Record) {
		r.ID, r.Waveform, r.Launch, r.Launched, r.Boot = name, name, launch, true, "earlier"
		r.Policy.StartOrder, r.Policy.SettleTime = order, time.Second
		return r
	}
	device := &model.Launch{Device: &model.Device{}}
	delays := BootDelays([]Record{ranBefore("usrp", 20, device), ranBefore("clock", 10, device), ranBefore("switch", 20, device), ranBefore("fm", 30, nil)}, "now")
	assert.Equal(t, map[string]time.Duration{"clock": 0, "usrp": time.Second, "switch": time.Second, "fm": 0}, delays)
}
