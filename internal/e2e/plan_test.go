package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The waveforms fit in whatever order Terraform plans them, and each order gives
// another placement. The second round restarts the domain between the plan and the apply.
// TestAnApplyInAnyOrderGetsThePlansPlacement tries many more orders, without Terraform.
func TestApplyDoesWhatTheSavedPlanShows(t *testing.T) {
	onEveryTerraform(t)
	bothWays(t, []string{"a", "b", "c"}, func(t *testing.T, f *fleet, w *workspace) {
		w.file("job/run", "#!/bin/sh\nexec sleep 3600\n")
		w.write(node("a", 12), node("b", 10), node("c", 8), `resource "rh_waveform" "w" {
			count       = 20
			name        = "w${count.index}"
			nodes       = [rh_node.a.name, rh_node.b.name, rh_node.c.name]
			settle_time = "10ms"
			components = {
				x = { source = "${path.module}/job", command = ["./run"], cpu_cores = 0.25 * (1 + count.index % 5) }
				y = { command = ["sleep", "3600"], cpu_cores = 0.5 }
			}
		}`)
		for round := range 2 {
			planned, _ := w.save()
			require.Len(t, planned.placements(), 40)
			require.Empty(t, f.allProcesses())
			if round == 1 {
				f.founder.crashAndRestart()
			}
			w.applySaved()
			require.Equal(t, planned.placements(), w.state().placements())
			require.Equal(t, planned.placements(), f.whereRunning())
			w.requireEmptyPlan()
			w.checkout().requireEmptyPlan()
			w.destroy()
			require.Empty(t, f.allProcesses())
		}
	})
}

func TestPlanLaunchesAndReservesNothing(t *testing.T) {
	f := newFleet(t, "a")
	f.workspace().write(node("a", 4)).apply()

	w := f.workspace()
	w.file("job", "#!/bin/sh\n")
	w.write(waveform("first", "", components(idle("c", "cpu_cores = 3", `source = "job"`))), `resource "rh_hostcollocation_reservation" "r" {
		name      = "r"
		cpu_cores = 1
	}`).save()
	assert.Empty(t, f.status().Waveforms)
	assert.Empty(t, f.status().Reservations)
	assert.Equal(t, map[string]float64{"a": 0}, f.subscribed())
	assert.Empty(t, f.allProcesses())
	uploaded, err := os.ReadDir(filepath.Join(f.founder.dir, "domain", "files"))
	require.NoError(t, err)
	assert.Empty(t, uploaded)

	// All of the node is still there for someone else, and the old plan then fails cleanly.
	f.workspace().write(sized("second", "", 4)).apply()
	assert.Contains(t, w.fails("apply", "saved.tfplan"), "no longer fits where the plan put it: c needs 3.0 cores; a has 0.0 free of 4.0")
	assert.Equal(t, map[string]string{"second.c": "a"}, f.whereRunning())
}

func TestWaveformsThatFitOnlyAloneAreRefusedAtPlan(t *testing.T) {
	onEveryTerraform(t)
	w := newFleet(t, "a").workspace()
	w.write(node("a", 4), sized("one", "a", 3)).must("plan")
	w.write(node("a", 4), sized("two", "a", 3)).must("plan")
	output := w.write(node("a", 4), sized("one", "a", 3), sized("two", "a", 3)).fails("plan")
	assert.Contains(t, output, "(components.c.cpu_cores)")
	assert.Contains(t, output, "c needs 3.0 cores; a has 1.0 free of 4.0")
	assert.Contains(t, output, "what this plan has placed already")
	assert.Regexp(t, `\d+: c = \{`, output, "Terraform quotes the component")
}

func TestConcurrentAppliesNeverOvercommit(t *testing.T) {
	f := newFleet(t, "a")
	f.workspace().write(node("a", 4)).apply()
	var rivals []*workspace
	for i := range 4 {
		w := f.workspace().write(sized(fmt.Sprint("w", i), "", 1.5))
		w.save()
		rivals = append(rivals, w)
	}
	var applies sync.WaitGroup
	failures := make(chan string, len(rivals))
	for _, w := range rivals {
		applies.Go(func() {
			if output, err := w.try("apply", "saved.tfplan"); err != nil {
				failures <- output
			}
		})
	}
	applies.Wait()
	require.Len(t, failures, 2)
	assert.Contains(t, <-failures, "a has 1.0 free of 4.0")
	assert.Len(t, f.processes(), 2)
	assert.Equal(t, map[string]float64{"a": 3}, f.subscribed())
}

func TestAnUnluckyOrderPassesAtTheSecondPlan(t *testing.T) {
	bothWays(t, []string{"a", "b"}, func(t *testing.T, f *fleet, w *workspace) {
		// One 4 goes to each node, and leaves no room for the 10.
		w.write(node("a", 10), node("b", 10), sized("four", "a b", 4), sized("vier", "a b", 4),
			waveform("ten", "a b", components(idle("c", "cpu_cores = 10")), "depends_on = [rh_waveform.four, rh_waveform.vier]"))
		assert.Contains(t, w.fails("plan"), "Run plan again.")
		planned, _ := w.save()
		w.applySaved()
		assert.Equal(t, planned.placements(), f.whereRunning())
		assert.Equal(t, planned.placements()["four.c"], planned.placements()["vier.c"])
	})
}

func TestSpaceFreedInTheSamePlanIsUsed(t *testing.T) {
	onEveryTerraform(t)
	bothWays(t, []string{"a"}, func(t *testing.T, f *fleet, w *workspace) {
		w.write(node("a", 4), sized("old", "a", 3)).apply()
		w.write(node("a", 4), sized("new", "a", 3)).apply()
		assert.Equal(t, map[string]string{"new.c": "a"}, f.whereRunning())
		w.write(node("a", 4), sized("new", "a", 1), sized("more", "a", 3)).apply()
		assert.Equal(t, map[string]float64{"a": 4}, f.subscribed())
	})
}

func TestUnknownInputsArePlacedAroundPromises(t *testing.T) {
	onEveryTerraform(t)
	bothWays(t, []string{"a", "b"}, func(t *testing.T, f *fleet, w *workspace) {
		// At apply, late is placed before known, and the emptiest node is promised.
		planned, output := w.write(node("a", 4), node("b", 3),
			`resource "terraform_data" "cores" { input = 3 }`,
			waveform("late", "a b", components(idle("c", "cpu_cores = terraform_data.cores.output"))),
			waveform("known", "a b", components(idle("c", "cpu_cores = 4"), idle("d", "cpu_cores = 0")),
				"properties = { c = { peer = rh_waveform.late.id } }"),
		).save()
		assert.Contains(t, output, "components.c.cpu_cores is not known until apply")
		assert.Nil(t, planned["rh_waveform.late"].Placement)
		assert.Equal(t, map[string]string{"c": "a", "d": "a"}, planned["rh_waveform.known"].Placement)
		assert.Empty(t, planned["rh_waveform.known"].Revisions["c"])
		assert.NotEmpty(t, planned["rh_waveform.known"].Revisions["d"])
		w.applySaved()
		assert.Equal(t, map[string]string{"late.c": "b", "known.c": "a", "known.d": "a"}, f.whereRunning())
		w.requireEmptyPlan()
	})
}

func TestUnknownEndpoint(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace()
	w.provider += "\nendpoint = terraform_data.endpoint.output"
	_, output := w.write(fmt.Sprintf(`resource "terraform_data" "endpoint" { input = %q }`, f.endpoint()), node("a", 4), sized("w", "a", 1)).save()
	assert.Contains(t, output, "Placement was not checked")
	w.applySaved()
	assert.Equal(t, map[string]string{"w.c": "a"}, f.whereRunning())
	w.requireEmptyPlan()
}

func TestANodeThatHasNotJoinedYet(t *testing.T) {
	f := newFleet(t, "a")
	w := f.workspace()
	planned, output := w.write(node("late", 4), sized("w", "late", 1)).save()
	assert.Contains(t, output, "No agent named late has joined")
	assert.Contains(t, output, "Placement was not checked")
	assert.Empty(t, planned.placements())

	apply := w.command("apply", "saved.tfplan")
	require.NoError(t, apply.Start())
	f.add("late")
	require.NoError(t, apply.Wait())
	assert.Equal(t, map[string]string{"w.c": "late"}, f.whereRunning())
	w.requireEmptyPlan()

	assert.Contains(t, w.write(node("typo", 4, `timeouts = { create = "1s" }`)).fails("apply", "-auto-approve"), "Joined agents: a, late")
}

func TestRefusalPointsToAJoinedNodeWithoutRhNode(t *testing.T) {
	w := newFleet(t, "a").workspace()
	output := w.write(waveform("w", "", components(idle("c", `device_requires = { color = "RED" }`)))).fails("plan")
	assert.Contains(t, output, "a has joined but has no rh_node")
	assert.Contains(t, output, "It would fit with an rh_node for a")
}

func TestAStalePlanIsRefused(t *testing.T) {
	onEveryTerraform(t)
	bothWays(t, []string{"a"}, func(t *testing.T, f *fleet, w *workspace) {
		w.write(node("a", 4), sized("w", "a", 1)).apply()
		other := w.checkout()
		w.write(node("a", 4), sized("w", "a", 2)).save()
		other.write(node("a", 4), sized("w", "a", 3)).apply()
		assert.Contains(t, w.fails("apply", "saved.tfplan"), "this plan is stale")
		assert.Equal(t, map[string]float64{"a": 3}, f.subscribed())

		// The other's change is drift here.
		assert.Contains(t, w.apply(), "cpu_cores = 3 -> 2")
	})
}

func TestDestroyWorksWhenNothingFitsAnyMore(t *testing.T) {
	f := newFleet(t, "a")
	w := f.workspace()
	w.write(node("a", 4), sized("w", "a", 3)).apply()
	before := f.pids()
	output := w.write(node("a", 1, `deployer_requires = { color = "RED" }`), sized("w", "a", 3)).apply()
	assert.Contains(t, output, "stays where it is")
	assert.Equal(t, before, f.pids())
	w.destroy()
	assert.Empty(t, f.allProcesses())
}

func TestDeploymentMatching(t *testing.T) {
	w := newFleet(t, "n").workspace()
	const red, green, none = `{ color = "RED", rank = "15" }`, `{ color = "GREEN" }`, "null"
	for _, row := range []struct {
		name, deployer string
		members        []string
		refusal        string
	}{
		{"sets match", red, []string{red}, ""},
		{"sets differ", `{ color = "RED" }`, []string{red}, "c0 needs color=RED, rank=15; n requires color=RED"},
		{"only the component has a set", none, []string{red}, "c0 needs color=RED, rank=15; n has no deployer_requires"},
		{"only the node has a set", green, []string{none}, "c0 needs a node without deployer_requires; n requires color=GREEN"},
		{"a collocation with a single set", red, []string{none, red}, ""},
		{"a collocation with mixed sets", red, []string{red, green}, "c1 requires color=GREEN and c0 requires color=RED, rank=15"},
		{"a collocation with the same sets", red, []string{red, red}, ""},
		{"a collocation without a set", red, []string{none, none}, "collocation g (c0, c1) needs a node without deployer_requires"},
	} {
		collocation, collocations := "", ""
		if len(row.members) > 1 {
			collocation, collocations = `collocation = "g"`, "collocations = { g = {} }"
		}
		var members []string
		for i, set := range row.members {
			members = append(members, idle(fmt.Sprint("c", i), "device_requires = "+set, collocation))
		}
		output, err := w.write(node("n", 4, "deployer_requires = "+row.deployer), waveform("w", "n", components(members...), collocations)).try("plan")
		if row.refusal == "" {
			assert.NoError(t, err, "%s: %s", row.name, output)
			assert.Contains(t, output, `"c0" = "n"`, row.name)
		} else {
			assert.Error(t, err, row.name)
			assert.Contains(t, output, row.refusal, row.name)
		}
	}
}
