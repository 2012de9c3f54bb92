package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

const (
	settleTime = 200 * time.Millisecond
	chaosCores = 4
	frontCores = 0.5
)

// victim is a waveform of a campaign. Its component x ships a file and holds a unit, y is
// connected to it, and z runs in a reservation of the waveform's own.
type victim struct {
	version, cores int
	onNodeLoss     string
}

func (v victim) blocks(name string) string {
	env := fmt.Sprintf("env = { VERSION = %d }", v.version)
	return fmt.Sprintf(`resource "rh_hostcollocation_reservation" %q {
		name      = %[1]q
		cpu_cores = %v
		nodes     = [rh_node.a.name, rh_node.b.name, rh_node.c.name]
	}
	`, name, frontCores) + waveform(name, "a b c", `strategy = "spread"`, fmt.Sprintf("settle_time = %q\non_node_loss = %q", settleTime, v.onNodeLoss),
		components(
			idle("x", env, fmt.Sprintf("source = %q", name), "resources = { VF = 1 }", fmt.Sprint("cpu_cores = ", float64(v.cores)/2)),
			idle("y", env, "cpu_cores = 0.5"), idle("z", env, `collocation = "g"`)),
		fmt.Sprintf("collocations = { g = { reservation = rh_hostcollocation_reservation.%s.name } }", name),
		`connections = { c = { from = "x.out", to = "y.in" } }`)
}

// change creates, updates or destroys two of four waveforms, and says which.
func (c *campaign) change() string {
	var changes []string
	for _, i := range c.random.Perm(4)[:2] {
		name := fmt.Sprint("w", i)
		v, exists := c.wanted[name]
		if exists && c.random.IntN(2) == 0 {
			delete(c.wanted, name)
			changes = append(changes, "destroy "+name)
			continue
		}
		c.wanted[name] = victim{v.version + 1, 1 + c.random.IntN(2), []string{"wait", "replace"}[i%2]}
		changes = append(changes, map[bool]string{false: "create ", true: "update "}[exists]+name)
	}
	return strings.Join(changes, " and ")
}

func (c *campaign) configure(blocks ...string) {
	for _, name := range chaosNodes {
		blocks = append(blocks, node(name, chaosCores, "resource_providers = { card = { inventories = { VF = { total = 2 } } } }"))
	}
	for name, v := range api.Sorted(c.wanted) {
		c.w.file(name+"/version", strings.Repeat(fmt.Sprintln(name, v.version), 4096))
		blocks = append(blocks, v.blocks(name))
	}
	c.w.write(blocks...)
}

// check compares the kernel's processes and the domain's records with the configuration.
func (c *campaign) check() {
	state, running, status := c.w.state(), c.processes(), c.status()
	require.Equal(c.t, state.placements(), c.whereRunning())
	require.Len(c.t, running, 3*len(c.wanted))
	require.Len(c.t, status.Waveforms, len(c.wanted))
	require.Len(c.t, status.Reservations, len(c.wanted))

	cores, units := map[string]float64{}, map[string][]string{}
	for name, v := range c.wanted {
		x, y, z := running[name+".x"], running[name+".y"], running[name+".z"]
		for _, p := range []process{x, y, z} {
			require.Equal(c.t, strconv.Itoa(v.version), p.env["VERSION"], p.name)
		}
		require.Equal(c.t, x.env["RH_PORT_OUT"], y.env["RH_PORT_IN"], name)
		require.Equal(c.t, state["rh_hostcollocation_reservation."+name].Node, z.node)
		require.NotContains(c.t, units[x.node], x.env["RH_RESOURCE_VF_UNITS"], "a unit is held twice")
		units[x.node] = append(units[x.node], x.env["RH_RESOURCE_VF_UNITS"])
		cores[x.node] += float64(v.cores) / 2
		cores[y.node] += 0.5
		cores[z.node] += frontCores
	}
	for _, n := range status.Nodes {
		require.Empty(c.t, n.Unmanaged, n.Name)
		require.InDelta(c.t, cores[n.Name], n.Utilization.Subscribed, 0.01, n.Name)
		require.LessOrEqual(c.t, cores[n.Name], float64(chaosCores), n.Name)
		card := n.Providers[slices.IndexFunc(n.Providers, func(p api.ProviderStatus) bool { return p.Name == "card" })]
		require.EqualValues(c.t, len(units[n.Name]), card.Inventories["VF"].Used, n.Name)
	}
}

// checkUndisturbed allows one kind of restart that was not configured: of a waveform that
// asks to be replaced, and had a component on a lost node.
func (c *campaign) checkUndisturbed(before map[string]process, was map[string]victim, lost string) {
	after := c.pids()
	for name, p := range before {
		waveform, _, _ := strings.Cut(name, ".")
		replaced := was[waveform].onNodeLoss == "replace" && slices.ContainsFunc(slices.Collect(maps.Values(before)), func(other process) bool {
			return other.node == lost && strings.HasPrefix(other.name, waveform+".")
		})
		if was[waveform] == c.wanted[waveform] && !replaced {
			require.Equal(c.t, p.pid, after[name], "%s was restarted", name)
		}
	}
}
