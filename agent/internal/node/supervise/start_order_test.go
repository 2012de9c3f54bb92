package supervise

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

func TestStartsAreGivenInTurn(t *testing.T) {
	records := map[string]Record{}
	recordOf := func(id string) (Record, bool) { return records[id], true }
	ordered := func(id, waveform string, order int64, inTurn bool) model.Assignment {
		return model.Assignment{ID: id, Waveform: waveform, Policy: model.Policy{StartOrder: order}, Control: &model.Control{Started: true}, StartsInTurn: inTurn}
	}
	started := func(assignments []model.Assignment) (ids []string) {
		for _, a := range assignments {
			if a.Control != nil && a.Control.Started {
				ids = append(ids, a.ID)
			}
		}
		return ids
	}
	all := []model.Assignment{
		ordered("last", "w", 9, true), ordered("first", "w", 1, false), ordered("left", "w", 2, true), ordered("right", "w", 2, true),
		ordered("other", "v", 5, true),
	}
	var order StartOrder
	assert.Equal(t, []string{"first", "other"}, started(order.Take(all, nil, recordOf)))
	assert.Empty(t, order.Release(recordOf))
	order.Take(nil, []string{"last", "first", "left", "right", "other"}, recordOf) // What is unchanged stays held.

	records["first"] = Record{Status: api.InstanceStatus{State: api.StateFailed}}
	assert.Empty(t, order.Release(recordOf), "the domain rolls this back")
	records["first"] = Record{WasStarted: true}
	assert.Equal(t, []string{"left", "right"}, started(order.Release(recordOf)))

	records["left"] = Record{WasStarted: true}
	assert.Empty(t, order.Release(recordOf))
	assert.NotContains(t, started(new(StartOrder).Take(all, nil, recordOf)), "last", "the next agent holds it too")
	records["right"] = Record{Status: api.InstanceStatus{State: api.StateFinished}}
	assert.Equal(t, []string{"last"}, started(order.Release(recordOf)))

	records["last"], records["first"] = Record{Assignment: all[0]}, Record{}
	assert.Contains(t, started(order.Take(all, nil, recordOf)), "last", "an order that has been given is not taken back")
}
