package e2e

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/provider"
)

// steps runs test steps, and checks that their destroy leaves nothing.
func (f *fleet) steps(steps ...resource.TestStep) {
	f.t.Helper()
	resource.Test(f.t, resource.TestCase{
		ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){
			"rh": func() (tfprotov6.ProviderServer, error) { return provider.NewServer("test"), nil },
		},
		Steps: steps,
		CheckDestroy: f.check(func() {
			status := f.status()
			assert.Empty(f.t, f.allProcesses())
			assert.Empty(f.t, status.Waveforms)
			assert.Empty(f.t, status.Reservations)
			for _, n := range status.Nodes {
				assert.False(f.t, n.Admitted || n.Retired, n.Name)
			}
		}),
	})
}

func (f *fleet) config(blocks ...string) string {
	return fmt.Sprintf("provider \"rh\" {\n endpoint = %q\n token_file = %q\n %s\n}\n%s", f.endpoint(), f.tokenFile("operator"), keepsToPlan, strings.Join(blocks, "\n"))
}

func (*fleet) check(assertions func()) resource.TestCheckFunc {
	return func(*terraform.State) error {
		assertions()
		return nil
	}
}

func importStep(address, name string) resource.TestStep {
	return resource.TestStep{ResourceName: address, ImportState: true, ImportStateId: name, ImportStateVerify: true}
}

func plans(checks ...plancheck.PlanCheck) resource.ConfigPlanChecks {
	return resource.ConfigPlanChecks{PreApply: checks}
}

// refusal matches text however Terraform has wrapped it.
func refusal(text string) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(text), " ", `\s+`))
}

func TestNode(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	detected := f.status().Nodes[0].Hardware
	assert.GreaterOrEqual(t, detected.CPUCores, float64(runtime.NumCPU()))
	assert.Positive(t, detected.MemoryMB)
	bare := resource.TestStep{
		Config: f.config(`resource "rh_node" "a" { name = "a" }`),
		ConfigPlanChecks: plans(
			plancheck.ExpectKnownValue("rh_node.a", tfjsonpath.New("os_name"), knownvalue.StringExact("Linux")),
			plancheck.ExpectKnownValue("rh_node.a", tfjsonpath.New("processor_name"), knownvalue.StringExact(detected.ProcessorName)),
			plancheck.ExpectKnownValue("rh_node.a", tfjsonpath.New("cpu_cores"), knownvalue.Float64Exact(detected.CPUCores)),
			plancheck.ExpectKnownValue("rh_node.a", tfjsonpath.New("memory_mb"), knownvalue.Int64Exact(detected.MemoryMB)),
		),
	}
	f.steps(
		bare,
		importStep("rh_node.a", "a"),
		resource.TestStep{
			Config: f.config(`resource "rh_node" "a" {
				name              = "a"
				cpu_cores         = 800
				processor_name    = "armv7l"
				labels            = {}
				deployer_requires = { color = "RED", rank = 15 }
				thresholds        = { cpu_idle = 25, ignore = false }
				reserved_capacity_per_component = 0.1
			}`),
			ConfigPlanChecks: plans(plancheck.ExpectResourceAction("rh_node.a", plancheck.ResourceActionUpdate)),
			Check:            f.check(func() { assert.InDelta(t, 600, f.status().Nodes[0].Utilization.Maximum, 0) }),
		},
		importStep("rh_node.a", "a"),
		bare,
	)
}

func TestWaveform(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	config := func(gain string) string {
		return f.config(node("a", 4), waveform("fm", "a",
			components(idle("demod", "cpu_cores = 1/3", "env = {}", "processors = []"), idle("record", `env = { KEPT = "1", DROPPED = null }`)),
			`connections = { audio = { from = "demod.audio", to = "record.in" } }`,
			`properties = { demod = { gain = `+gain+`, taps = [0.1, "<two>", null, { on = true }] } }`))
	}
	var before map[string]int
	f.steps(
		resource.TestStep{
			Config: config("1"),
			ConfigPlanChecks: plans(plancheck.ExpectKnownValue("rh_waveform.fm", tfjsonpath.New("placement"),
				knownvalue.MapExact(map[string]knownvalue.Check{"demod": knownvalue.StringExact("a"), "record": knownvalue.StringExact("a")}))),
			ConfigStateChecks: []statecheck.StateCheck{statecheck.ExpectKnownValue("rh_waveform.fm", tfjsonpath.New("status"), knownvalue.StringExact("running"))},
			Check:             f.check(func() { before = f.pids() }),
		},
		resource.TestStep{
			ResourceName: "rh_waveform.fm", ImportState: true, ImportStateId: "fm",
			ImportStateCheck: func(states []*terraform.InstanceState) error {
				assert.Equal(t, "demod.audio", states[0].Attributes["connections.audio.from"])
				assert.Equal(t, "<two>", states[0].Attributes["properties.demod.taps.1"])
				assert.Equal(t, "a", states[0].Attributes["placement.record"])
				return nil
			},
		},
		resource.TestStep{
			Config:           config("2.5"),
			ConfigPlanChecks: plans(plancheck.ExpectResourceAction("rh_waveform.fm", plancheck.ResourceActionUpdate)),
			Check: f.check(func() {
				after := f.processes()
				assert.Equal(t, before["fm.record"], after["fm.record"].pid)
				assert.Equal(t, "2.5", after["fm.demod"].env["RH_PROP_GAIN"])
				assert.Equal(t, `[0.1,"<two>",null,{"on":true}]`, after["fm.demod"].env["RH_PROP_TAPS"])
				assert.NotContains(t, after["fm.record"].env, "DROPPED")
			}),
		},
	)
}

func TestReservation(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "small", "red", "big")
	const address = "rh_hostcollocation_reservation.front"
	config := func(cores float64, more ...string) string {
		return f.config(append(more,
			node("small", 2, `deployer_requires = { color = "RED" }`), node("red", 4, `deployer_requires = { color = "RED" }`), node("big", 16),
			fmt.Sprintf(`resource "rh_hostcollocation_reservation" "front" {
				name            = "front"
				cpu_cores       = %v
				device_requires = { color = "RED" }
				depends_on      = [rh_node.small, rh_node.red, rh_node.big]
			}`, cores))...)
	}
	user := waveform("fm", "", components(idle("x", `collocation = "c"`, "cpu_cores = 1"), idle("y", `collocation = "c"`)),
		"collocations = { c = { reservation = "+address+".name } }")
	holds := func(cores float64) resource.TestCheckFunc {
		return f.check(func() { assert.Equal(t, map[string]float64{"small": 0, "red": cores, "big": 0}, f.subscribed()) })
	}
	onRed := plancheck.ExpectKnownValue(address, tfjsonpath.New("node"), knownvalue.StringExact("red"))
	var before map[string]int
	f.steps(
		resource.TestStep{Config: config(3), ConfigPlanChecks: plans(onRed), Check: holds(3)},
		importStep(address, "front"),
		resource.TestStep{Config: config(3, user), Check: resource.ComposeTestCheckFunc(holds(3), f.check(func() {
			before = f.pids()
			assert.Equal(t, map[string]string{"fm.x": "red", "fm.y": "red"}, f.whereRunning())
		}))},
		resource.TestStep{Config: config(5, user), ExpectError: refusal("reservation front needs 5.0 cores; red has 4.0 free of 4.0")},
		resource.TestStep{
			Config:           config(1.5, user),
			ConfigPlanChecks: plans(onRed, plancheck.ExpectResourceAction(address, plancheck.ResourceActionUpdate)),
			Check:            resource.ComposeTestCheckFunc(holds(1.5), f.check(func() { assert.Equal(t, before, f.pids()) })),
		},
		resource.TestStep{Config: config(1.5), Check: holds(1.5)},
	)
}

func TestInvalidConfigurationIsNamedAtValidate(t *testing.T) {
	onEveryTerraform(t)
	w := newFleet(t, "a").workspace()
	output := w.write(
		`resource "rh_node" "n" {
			name       = "../n"
			thresholds = { cpu_idle = 101 }
		}`,
		waveform("a", "", components(idle("c", "cpu_cores = -1", `restart = "sometimes"`)), `connections = { x = { from = "c.out", to = "d.in" } }`),
		waveform("b", "", components(`c = { command = ["prog", "$(RH_PORT_OTU)"] }`)),
		waveform("c", "", components(idle("c")), "properties = { gain = 3 }"),
		waveform("d", "", components(`c = { command = ["prog", null] }`)),
		waveform("f", "", components("c = {}"), `timeouts = { create = "-1s" }`),
		waveform("e", "", `components = { for i in range(1001) : "c${i}" => { command = ["x"] } }`),
	).fails("validate")
	for _, text := range []string{
		`"../n" is not a valid name`, "Invalid thresholds.cpu_idle", "Invalid components.c.cpu_cores", `"sometimes" is not one of`,
		`the waveform has no component "d"`, "c has no variable RH_PORT_OTU", "by component and then by property",
		"Invalid components.c.command.1", "the command needs at least a program", "Invalid timeouts.create",
		"there are 1001 components, and the limit is 1000",
	} {
		assert.Contains(t, output, text)
	}
}

func TestEntriesMayComeFromVariablesAndConditions(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace().write(node("a", 4),
		`variable "c" { default = { command = ["sleep", "3600"] } }`,
		`variable "k" { default = { from = "x.out", to = "y.in" } }`,
		`variable "on" { default = false }`,
		waveform("w", "a", components("x = var.c", "y = merge(var.c, { cpu_cores = 1 })", "z = var.on ? var.c : null"), "connections = { k = var.k }"))
	w.must("validate")
	w.apply()
	assert.Equal(t, map[string]string{"w.x": "a", "w.y": "a"}, f.whereRunning())
	w.requireEmptyPlan()
}

func TestMovedBlocksAndImportsRestartNothing(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace().write(node("a", 4), sized("w", "a", 4))
	w.apply()
	before := f.pids()
	w.write(node("a", 4), strings.Replace(sized("w", "a", 4), `"w"`, `"new"`, 1), "moved {\n from = rh_waveform.w\n to = rh_waveform.new\n}").apply()

	other := f.workspace().write(node("a", 4), sized("w", "a", 4))
	other.must("import", "rh_node.a", "a")
	other.must("import", "rh_waveform.w", "w")
	other.requireEmptyPlan()
	assert.Equal(t, before, f.pids())
}
