package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnUnknownKeyFailsWhereverItsObjectComesFrom(t *testing.T) {
	onEveryTerraform(t)
	w := newFleet(t, "a").workspace()
	w.file("parts/main.tf", `output "components" { value = { rx = { command = ["rx"], require_mounts = ["/iq"] } } }`)
	w.write(`locals { rx = { command = ["rx"], restart_policy = "never" } }`,
		`variable "typed" { type = map(object({ command = list(string), replica = optional(number) })) }`,
		waveform("local", "", "components = { rx = local.rx }"),
		waveform("loop", "", `components = { for name in ["rx"] : name => { command = ["rx"], role = { atmost = 1 } } }`),
		waveform("typed", "", "components = var.typed"),
		node("a", 4, `timeouts = { creat = "1m" }`),
		`data "rh_placement" "p" { waveforms = { w = { components = { rx = { cpu_core = 1 } } } } }`)
	output := w.fails("validate")
	for path, nearest := range map[string]string{
		"components.rx.restart_policy": "restart", "components.rx.role.atmost": "at_most",
		"components.*.replica": "replicas", "timeouts.creat": "create", "waveforms.w.components.rx.cpu_core": "cpu_cores",
	} {
		assert.Contains(t, output, "Error: Invalid "+path)
		assert.Contains(t, output, `Did you mean "`+nearest+`"?`)
	}

	// Terraform does not know what a module returns until it plans.
	w.write(`module "parts" { source = "./parts" }`, waveform("w", "", "components = module.parts.components")).must("get")
	assert.Contains(t, w.fails("plan"), "Error: Invalid components.rx.require_mounts")
}

func TestSpellingIsNoChangeAndSecretsStayHidden(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace()
	config := func(trigger, env string) {
		w.write(node("a", 4), `resource "terraform_data" "late" {
			input            = "3"
			triggers_replace = `+trigger+`
		}`, waveform("w", "a", components(idle("c", "env = "+env))))
	}
	config("1", `{ N = "3", ON = "true", PW = sensitive("hunter2") }`)
	w.apply()
	before := f.pids()

	respelt := `{ N = terraform_data.late.output, ON = true, PW = sensitive("hunter2"), UNSET = null }`
	config("1", respelt)
	w.requireEmptyPlan()

	// N is unknown at this plan, and turns out to be what it was.
	config("2", respelt)
	assert.NotContains(t, w.apply(), "hunter2")

	config("2", `tomap({ N = "3", ON = "true", PW = sensitive("hunter2") })`)
	assert.NotContains(t, w.apply(), "hunter2")
	assert.Equal(t, before, f.pids())
	assert.NotContains(t, w.destroy(), "hunter2")
}

func TestAnUnknownValueKeepsItsSpellingWithoutApplying(t *testing.T) {
	onEveryTerraform(t)
	w := newFleet(t, "a").workspace()
	w.provider = ""
	config := func(trigger, n, timeouts string) {
		w.write(node("a", 4), `resource "terraform_data" "late" {
			input            = { n = 3, timeout = "1m" }
			triggers_replace = `+trigger+`
		}`, waveform("w", "a", components(idle("c", "env = { N = "+n+" }")), "timeouts = "+timeouts))
	}
	config("1", `"3"`, `{ create = "1m" }`)
	w.apply()
	config("2", "terraform_data.late.output.n", `{ create = terraform_data.late.output.timeout, update = null }`)
	w.apply()
	w.requireEmptyPlan()
}

func TestAWholeWaveformCanBeAskedAbout(t *testing.T) {
	onEveryTerraform(t)
	w := newFleet(t, "a").workspace()
	w.write(node("a", 4, `resource_providers = { card = { inventories = { DSP = { total = 8 } } } }`),
		waveform("w", "a", components(idle("c", "resources = { DSP = 8 }"))),
		`data "rh_placement" "p" { waveforms = { w = rh_waveform.w } }`,
		`output "fits" { value = data.rh_placement.p.fits }`)
	assert.Contains(t, w.apply(), "fits = true")
}

func TestAHeredocSavedWithCRLFIsRefused(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace()
	w.write(node("a", 4), waveform("w", "a", `components = { c = { env = { DIAL = "ATD\r\n" }, command = ["sh", "-c", <<-END
		echo done > take.iq
		exec sleep 3600
		END
	] } }`)).apply()
	assert.Equal(t, "done\n", awaitFile(t, filepath.Join(f.workDir("a", "w", "c"), "take.iq")))
	assert.Equal(t, "ATD\r\n", f.processes()["w.c"].env["DIAL"])

	w.file("main.tf", strings.ReplaceAll(readFile(t, filepath.Join(w.dir, "main.tf")), "\n", "\r\n"))
	output := w.fails("validate")
	assert.Contains(t, output, "Invalid components.c.command.2")
	assert.Contains(t, output, "Windows line ends (CRLF), as does the heredoc at main.tf:")
}

func TestTheModuleItselfAsASource(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace()
	for _, name := range []string{"rx.py", "old.py", ".env", ".env.public", "notes.txt"} {
		w.file(name, name)
	}
	w.write(node("a", 4), waveform("w", "a", components(idle("c", "source = path.module", `source_exclude = ["*.txt", "!.env.public"]`))))
	w.must("plan", "-out=reviewed")
	w.must("apply", "reviewed")
	entries, err := os.ReadDir(f.workDir("a", "w", "c"))
	require.NoError(t, err)
	var shipped []string
	for _, entry := range entries {
		shipped = append(shipped, entry.Name())
	}
	assert.Equal(t, []string{".env.public", "main.tf", "old.py", "rx.py"}, shipped)

	w.file(".rx.py.swp", "")
	require.NoError(t, os.Symlink("me@host.1234", filepath.Join(w.dir, ".#rx.py")))
	w.requireEmptyPlan()

	w.file("rx.py", "reviewed")
	w.must("plan", "-out=reviewed")
	w.file("rx.py", "edited")
	w.file("new.py", "")
	require.NoError(t, os.Remove(filepath.Join(w.dir, "old.py")))
	assert.Contains(t, w.fails("apply", "reviewed"), "The files of c differ from those in the plan: new.py is new, rx.py has changed, old.py is gone.")
}

func TestOnlyWhatIsInTheStateIsToldHowToDestroy(t *testing.T) {
	onEveryTerraform(t)
	w := newFleet(t, "a").workspace()
	w.write(node("a", 4), waveform("w", "a", components(idle("c", `source = "app"`))))
	assert.NotContains(t, w.fails("plan"), "terraform destroy")
	w.file("app", "")
	w.apply()
	require.NoError(t, os.Remove(filepath.Join(w.dir, "app")))
	assert.Contains(t, w.fails("plan"), "terraform destroy -refresh=false")
	w.must("destroy", "-auto-approve", "-refresh=false")
}
