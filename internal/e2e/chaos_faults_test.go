package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// The addresses in the hub's namespace.
const (
	terraformHost = "10.74.0.1"
	etcdHost      = "10.74.0.200"
)

type fault struct {
	name   string
	strike func() blow
}

// blow is a fault under way.
type blow struct {
	what  string
	lasts time.Duration
	end   func()
	// loses names a node that the domain may rightly take for lost.
	loses string
}

func (c *campaign) faults() []fault {
	faults := []fault{
		{"kill an agent", func() blow { return c.kill(c.anyAgent()) }},
		{"kill the leader", func() blow { return c.kill(c.leader()) }},
		{"kill Terraform", c.killTerraform},
		{"partition", c.partition},
		{"lose replies", c.loseReplies},
		{"fill a disk", c.fillDisk},
		{"jump a clock", c.jumpClock},
	}
	if c.etcd != nil {
		faults = append(faults, fault{"kill an etcd member", c.killEtcd})
	}
	return faults
}

func (c *campaign) anyAgent() *agent { return c.agents[chaosNodes[c.random.IntN(len(chaosNodes))]] }

func (a *agent) name() string { return filepath.Base(a.dir) }

// outage is mostly brief. Some outlast a lease and a connection, and some --down-after.
func (c *campaign) outage(a *agent, end func()) blow {
	b := blow{lasts: []time.Duration{0, 0, 0, 6 * time.Second, 11 * time.Second}[c.random.IntN(5)] + c.upTo(time.Second), end: end}
	if b.lasts > time.Second {
		b.loses = a.name()
	}
	b.what = fmt.Sprintf("%s for %.1f s", a.name(), b.lasts.Seconds())
	return b
}

func (c *campaign) kill(a *agent) blow {
	a.stop(syscall.SIGKILL)
	return c.outage(a, a.start)
}

func (c *campaign) killTerraform() blow {
	// Its provider too. Terraform is not waited for yet, so the id is still its own.
	require.NoError(c.t, syscall.Kill(-c.terraform.Process.Pid, syscall.SIGKILL))
	return blow{what: "and its provider", lasts: 200 * time.Millisecond, end: func() {
		// Terraform's local backend writes in place, and keeps a copy for this case.
		state := filepath.Join(c.w.dir, "terraform.tfstate")
		if !json.Valid([]byte(readFile(c.t, state))) {
			c.t.Log("Terraform tore its state file")
			require.NoError(c.t, os.Rename(state+".backup", state))
		}
	}}
}

func (c *campaign) killEtcd() blow {
	members := c.random.Perm(3)[:1+c.random.IntN(4)/3]
	for _, member := range members {
		c.etcd.Kill(member)
	}
	b := c.outage(c.founder, func() {
		for _, member := range members {
			c.etcd.Restart(member)
		}
		c.etcd.AwaitReady()
	})
	b.what, b.loses = fmt.Sprintf("%d of them for %.1f s", len(members), b.lasts.Seconds()), ""
	return b
}

func (c *campaign) partition() blow {
	a := c.anyAgent()
	c.cutOff(a.name())
	return c.outage(a, func() { c.reconnect(a.name()) })
}

// loseReplies lets calls reach the leader, and drops its answers until the caller has given up.
func (c *campaign) loseReplies() blow {
	leader, b, host := c.leader(), blow{what: "to Terraform", lasts: 7 * time.Second}, terraformHost
	if other := c.anyAgent(); other != leader && c.random.IntN(2) == 0 {
		host, _, _ = net.SplitHostPort(other.address)
		b.what, b.loses = "to "+other.name(), other.name()
	}
	c.ip(leader.namespace, "route", "add", "blackhole", host)
	b.end = func() { c.ip(leader.namespace, "route", "delete", "blackhole", host) }
	return b
}

func (c *campaign) fillDisk() blow {
	a := c.anyAgent()
	ballast := filepath.Join(a.dir, "ballast")
	require.ErrorIs(c.t, os.WriteFile(ballast, make([]byte, 32<<20), 0o600), syscall.ENOSPC)
	return blow{what: "that of " + a.name(), lasts: time.Second + c.upTo(time.Second), end: func() { require.NoError(c.t, os.Remove(ballast)) }}
}

// jumpClock leaves the clock wrong until its next jump.
func (c *campaign) jumpClock() blow {
	a, skews := c.anyAgent(), []time.Duration{0, time.Hour, -time.Hour, 3 * day, -3 * day, 400 * day, -4000 * day}
	skew := skews[c.random.IntN(len(skews))]
	a.skew(skew)
	return blow{what: fmt.Sprintf("that of %s to %+.0f h", a.name(), skew.Hours()), end: func() {}}
}
