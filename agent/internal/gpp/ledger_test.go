package gpp

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func drawLedger(t *rapid.T) (sum Ledger) {
	n, small := machine(8, api.Thresholds{}, nodeapi.Load{}), rapid.Int64Range(0, 3)
	for range small.Draw(t, "charges") {
		floor, name := Millicores(1000*small.Draw(t, "cores")), rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "reservation")
		member := Component{Floor: &floor, MemoryMB: 300 * small.Draw(t, "memory"), DiskMB: small.Draw(t, "disk"), NetworkMbps: small.Draw(t, "network")}
		charge := n.Charge(Group{Members: []Component{member}, Reservation: name})
		if name != "" && rapid.Bool().Draw(t, "is the reservation") {
			charge = Reserve(name, floor)
		}
		sum = sum.Plus(charge)
	}
	return sum
}

func TestPlusCommutesAndLeavesItsArguments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawLedger(t), drawLedger(t)
		before := fmt.Sprint(a, b)
		require.Equal(t, a.Plus(b), b.Plus(a))
		require.Equal(t, before, fmt.Sprint(a, b))
	})
}

func TestRoomIsWhatTheLimitLeaves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, others, held := machine(5, api.Thresholds{}, nodeapi.Load{OtherCores: 1}), drawLedger(t), drawLedger(t)
		var room Amount
		require.Equal(t, 3500-others.Total().CPU, n.Room(&room, &others, &held))
		require.Equal(t, n.Limit(others.Plus(held).Total()).Minus(others.Total()), room)
	})
}

func TestDiskAndNetworkCountInAReservationToo(t *testing.T) {
	n := machine(8, api.Thresholds{}, nodeapi.Load{})
	full := n.Charge(Group{Reservation: "r", Members: []Component{{DiskMB: 500}, {NetworkMbps: 100}}}).Total()
	assert.True(t, n.Holds(full))
	assert.False(t, n.Holds(full.Plus(Amount{DiskMB: 1})))
	assert.False(t, n.Holds(full.Plus(Amount{NetworkMbps: 1})))
}
