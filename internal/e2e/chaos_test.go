package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testetcd"
)

// campaign is one fleet under faults. Its seed decides the changes and the faults, but
// not where in an apply each one lands.
type campaign struct {
	*fleet
	random *rand.Rand
	// etcd is nil if the domain is on its agent's disk.
	etcd      *testetcd.Cluster
	w         *workspace
	wanted    map[string]victim
	terraform *exec.Cmd
}

var chaosNodes = []string{"a", "b", "c"}

// TestChaos strikes during an apply, applies once more, and checks the fleet.
// RH_CHAOS_FAULTS says how often. Without it, each fleet gets each kind of fault once.
func TestChaos(t *testing.T) {
	t.Parallel()
	total, _ := strconv.Atoi(os.Getenv("RH_CHAOS_FAULTS"))
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("RH_CHAOS_SEED"), "1"), 10, 64)
	require.NoError(t, err)
	// Most of a round is waiting, so a long campaign has fleets side by side.
	fleets := min(2+total/100*2, 8)
	for i := range fleets {
		onEtcd := i%2 == 0
		t.Run(fmt.Sprintf("%d on %s", i, map[bool]string{true: "etcd", false: "bbolt"}[onEtcd]), func(t *testing.T) {
			c := newCampaign(t, rand.New(rand.NewPCG(seed, uint64(i))), onEtcd)
			kinds := c.faults()
			rounds := cmp.Or((total+fleets-1)/fleets, len(kinds))
			for round := range rounds {
				if round%len(kinds) == 0 {
					c.random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
				}
				c.round(round, kinds[round%len(kinds)])
			}
			c.w.destroy()
			require.Empty(t, c.allProcesses())
		})
	}
}

func newCampaign(t *testing.T, random *rand.Rand, onEtcd bool) *campaign {
	c := &campaign{fleet: newNetworkedFleet(t), random: random, wanted: map[string]victim{}}
	if onEtcd {
		c.ip(c.hub, "address", "add", etcdHost+"/24", "dev", "bridge")
		c.etcd = testetcd.Start(t, testetcd.Options{
			Hosts: slices.Repeat([]string{etcdHost}, 3), Command: func(int) []string { return []string{"ip", "netns", "exec", c.hub} },
		})
	}
	for _, name := range chaosNodes {
		var a *agent
		if onEtcd && name != "c" {
			a = c.holder(name, c.etcd)
		} else {
			a = c.prepare(name)
		}
		require.NoError(t, os.Mkdir(a.dir, 0o755))
		require.NoError(t, syscall.Mount("tmpfs", a.dir, "tmpfs", 0, "size=32m,mode=755"))
		a.withClock().start()
	}
	c.w = c.workspace()
	c.change()
	c.configure()
	c.w.apply()
	return c
}

func (c *campaign) round(number int, f fault) {
	before, was := c.processes(), maps.Clone(c.wanted)
	changes := c.change()
	c.configure()
	output := c.startApply()
	struck := f.strike()
	c.t.Logf("fault %d: %s, %s, during %s", number, f.name, struck.what, changes)
	time.Sleep(struck.lasts)
	struck.end()
	if err := c.terraform.Wait(); err != nil && c.terraform.ProcessState.Exited() {
		c.t.Logf("the apply failed: %.300s", regexp.MustCompile(`Error:.*`).FindString(strings.Join(strings.Fields(output()), " ")))
	}
	c.awaitReports()
	c.converge(output)
	c.check()
	c.checkUndisturbed(before, was, struck.loses)
}

// awaitReports returns once every node is reporting again. A node counts as connected until it
// is marked down, so one that is still silent could pass for it, and be lost in the next round.
// Each report brings new measurements. The first may have been under way during the
// fault, but the second shows that the node has had an answer.
func (c *campaign) awaitReports() {
	last, reports := map[string]map[string]float64{}, map[string]int{}
	eventually(c.t, "two reports from each node", func() bool {
		var status api.Status
		output, _ := c.run("status", "--json")
		_ = json.Unmarshal([]byte(output), &status) // An error lists no nodes.
		for _, n := range status.Nodes {
			earlier, seen := last[n.Name]
			if seen && n.Connected && !maps.Equal(earlier, n.Measurements) {
				reports[n.Name]++
			}
			last[n.Name] = n.Measurements
		}
		return !slices.ContainsFunc(chaosNodes, func(name string) bool { return reports[name] < 2 })
	})
}

// startApply returns at some moment of an apply, mostly while it changes something.
func (c *campaign) startApply() (output func() string) {
	file, err := os.Create(filepath.Join(c.dir, "apply.log"))
	require.NoError(c.t, err)
	defer file.Close()
	output = func() string { return readFile(c.t, file.Name()) }
	c.terraform = c.w.command("apply", "-auto-approve")
	c.terraform.Stdout, c.terraform.Stderr, c.terraform.SysProcAttr = file, file, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(c.t, c.terraform.Start())
	begun := regexp.MustCompile(`Creating|Modifying|Destroying|Error`)
	if c.random.IntN(6) == 0 {
		begun = regexp.MustCompile(`Refreshing|Error`)
	}
	eventually(c.t, "the apply to begin", func() bool { return begun.MatchString(output()) })
	time.Sleep(c.upTo(settleTime))
	return output
}

var importBlock = regexp.MustCompile(`import \{ to = \S+ id = "([^"]+)" \}`)

// converge is the one more apply.
func (c *campaign) converge(struckOutput func() string) {
	killed := !c.terraform.ProcessState.Exited()
	output, err := c.w.try("apply", "-auto-approve")
	// A waveform's error comes only once the reservation that it depends on has been imported.
	var imports []string
	for range 2 {
		blocks := importBlock.FindAllStringSubmatch(output, -1)
		if err == nil || !killed || blocks == nil {
			break
		}
		for _, block := range blocks {
			imports = append(imports, importing(strings.Fields(block[0])[4], "%s", block[1]))
		}
		c.t.Log("importing what the killed Terraform never recorded")
		c.configure(imports...)
		output, err = c.w.try("apply", "-auto-approve")
	}
	require.NoError(c.t, err, "%s\n\nafter\n%s", output, struckOutput())
}

func (c *campaign) upTo(most time.Duration) time.Duration {
	return time.Duration(c.random.Int64N(int64(most)))
}
