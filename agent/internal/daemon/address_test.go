package daemon

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testnet"
)

func TestTheDomainLearnsTheAddressOfEachStart(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a")
	a.Advertise = testnet.FreeAddress(t)
	assert.Equal(t, a.Advertise, a.start().awaitNodes(a.operator(), "a")[0].Address)
	a.stop()

	a.Advertise, a.Listen = "", testnet.FreeAddress(t)
	assert.Equal(t, a.Listen, a.start().awaitNodes(a.operator(), "a")[0].Address)
	assert.Equal(t, a.Listen, a.saved().Address)
}

// boundTo is a listener that only has an address, so that no test listens beyond loopback.
type boundTo struct {
	net.Listener
	ip string
}

func (b boundTo) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(b.ip), Port: 7421} }

func TestAFounderThatListensEverywhereFindsItselfOnLoopback(t *testing.T) {
	assert.Equal(t, "127.0.0.1:7421", ownAddress(boundTo{ip: "0.0.0.0"}))
	assert.Equal(t, "127.0.0.1:7421", ownAddress(boundTo{ip: "::"}))
	assert.Equal(t, "127.0.0.9:7421", ownAddress(boundTo{ip: "127.0.0.9"}))
}

func TestWithoutARouteToTheDomainTheLastAddressIsAdvertised(t *testing.T) {
	// The port is out of range, so the search for a route fails without using the network.
	d := &daemon{listener: boundTo{ip: "0.0.0.0"}, member: membership{Domain: "127.0.0.1:99999"}}
	_, err := d.advertised(t.Context())
	require.ErrorContains(t, err, "cannot find a route to the domain at 127.0.0.1:99999")

	d.member.Address = "127.0.0.9:7421"
	address, err := d.advertised(t.Context())
	require.NoError(t, err)
	assert.Equal(t, d.member.Address, address)
}
