package supervise_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/model"
	. "terraform-provider-rh/agent/internal/node/supervise" //nolint:revive,staticcheck // the tests are about nothing else
	"terraform-provider-rh/internal/api"
)

// boundDevice drives a machine whose instance has one allocation on a device outside the domain.
// The simulator covers the devices of the domain, whose capacities can be read.
type boundDevice struct {
	*Machine
	env     Env
	reading DeviceReading
	// reply answers each call, and saveErr each write.
	reply   Done
	saveErr error
	calls   []Action
	events  []api.EventKind
	ended   bool
}

func newBoundDevice() *boundDevice {
	secret := api.Property{ID: "secret", Shape: api.ShapeSimple, Type: "string", Value: json.RawMessage(`"x"`)}
	a := model.Assignment{ID: "id", Goal: model.GoalStage, Allocations: []model.Allocation{{Key: "k", Device: "corbaname::far#d", Properties: []api.Property{secret}}}}
	return &boundDevice{Machine: New(NewRecord(a), 0), env: Env{Now: epoch}, reading: DeviceReading{Object: "IOR:1"}}
}

func (d *boundDevice) send(event Event) {
	out := d.Step(d.env, event)
	for _, e := range out.Events {
		d.events = append(d.events, e.Kind)
	}
	d.ended = d.ended || out.Ended != nil
	if out.Save != nil {
		d.send(Saved{Err: d.saveErr})
	}
	switch out.Start {
	case None:
	case Allocate, Deallocate:
		d.calls = append(d.calls, out.Start)
		d.send(d.reply)
	default:
		d.send(Done{Devices: map[string]DeviceReading{"corbaname::far#d": d.reading}})
	}
}

func (d *boundDevice) wait(seconds int) {
	for range seconds {
		d.send(Tick{})
		d.env.Now = d.env.Now.Add(time.Second)
	}
}

func TestACapacityThatCannotBeReadIsNeitherTakenTwiceNorGivenBackInDoubt(t *testing.T) {
	d := newBoundDevice()
	d.reply = Failure(errors.New("no answer"))
	d.wait(60)
	assert.Contains(t, d.Report(d.env).Allocations.Allocations["k"].Refusal, "does not show whether")
	d.send(Tombstone{})
	assert.True(t, d.ended)
	assert.Equal(t, []Action{Allocate}, d.calls)
	assert.Equal(t, []api.EventKind{api.EventAllocationInDoubt}, d.events)
}

func TestABoundDeviceIsAskedAgainOnlyAfterItsRestart(t *testing.T) {
	d := newBoundDevice()
	d.saveErr = errDisk
	d.wait(10)
	assert.Empty(t, d.calls, "a call that is not on record is not made")
	d.saveErr = nil
	d.wait(10)
	d.reading = DeviceReading{Cause: "timed out"}
	d.wait(10)
	d.reading = DeviceReading{Object: "IOR:1"}
	d.wait(10)
	assert.Equal(t, []Action{Allocate}, d.calls)
	d.reading = DeviceReading{Object: "IOR:2"}
	d.wait(10)
	d.send(Tombstone{})
	assert.True(t, d.ended)
	assert.Equal(t, []Action{Allocate, Allocate, Deallocate}, d.calls)
}

func TestAnEndWaitsAMinuteForASilentDevice(t *testing.T) {
	d := newBoundDevice()
	d.wait(1)
	d.reading = DeviceReading{Cause: "timed out"}
	d.send(Tombstone{})
	d.wait(55)
	assert.False(t, d.ended)
	d.wait(10)
	assert.True(t, d.ended)
	assert.Equal(t, []api.EventKind{api.EventAllocationInDoubt}, d.events)
}
