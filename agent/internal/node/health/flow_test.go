package health

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/api"
)

func TestOnlyAStageThatIsItselfAtFaultFailsItsFlowCheck(t *testing.T) {
	in := func(name string, state api.FlowState) portFlow { return portFlow{name: name, state: state} }
	out := func(name string, state api.FlowState) portFlow {
		return portFlow{name: name, sends: true, state: state}
	}
	silent, unused := out("p", api.FlowIdle), portFlow{name: "tap", sends: true, optional: true, state: api.FlowUnconnected}
	for name, c := range map[string]struct {
		flows []portFlow
		fails bool
	}{
		"it works":                      {[]portFlow{in("a", api.FlowFlowing), out("p", api.FlowFlowing)}, false},
		"it hangs":                      {[]portFlow{in("a", api.FlowBlocked), silent}, true},
		"it swallows its input":         {[]portFlow{in("a", api.FlowFlowing), silent, unused}, true},
		"a silent source":               {[]portFlow{silent}, true},
		"it is starved":                 {[]portFlow{in("a", api.FlowIdle), silent}, false},
		"one of two inputs is starved":  {[]portFlow{in("a", api.FlowBlocked), in("b", api.FlowUnconnected), silent}, false},
		"one of two senders feeds it":   {[]portFlow{in("a", api.FlowBlocked), in("a", api.FlowIdle), silent}, true},
		"the next stage is frozen":      {[]portFlow{in("a", api.FlowBlocked), out("p", api.FlowBlocked)}, false},
		"another output holds it up":    {[]portFlow{in("a", api.FlowBlocked), silent, out("q", api.FlowBlocked)}, false},
		"the next stage is away":        {[]portFlow{in("a", api.FlowBlocked), out("p", api.FlowUnconnected)}, false},
		"it serves one of two replicas": {[]portFlow{in("a", api.FlowFlowing), silent, out("p", api.FlowFlowing)}, false},
		"its output cannot be measured": {[]portFlow{in("a", api.FlowBlocked), out("p", api.FlowUnknown)}, false},
		"a sink that does not read":     {[]portFlow{in("p", api.FlowBlocked)}, true},
		"a starved sink":                {[]portFlow{in("p", api.FlowIdle)}, false},
	} {
		assert.Equal(t, c.fails, judgeFlows("p", c.flows) != nil, name)
	}
}
