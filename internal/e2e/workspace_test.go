package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-rh/internal/api"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/stretchr/testify/require"
)

const keepsToPlan = "applying = terraform.applying"

// workspace is a folder in which Terraform starts the built provider anew for
// each command, as it does for users. terraform-plugin-testing cannot stop
// between a saved plan and its apply.
type workspace struct {
	t   *testing.T
	dir string
	// provider is the body of the provider block.
	provider  string
	env       []string
	namespace string
}

func (f *fleet) workspace() *workspace {
	return &workspace{
		t: f.t, dir: f.t.TempDir(), provider: keepsToPlan, namespace: f.hub,
		env: []string{"RH_ENDPOINT=" + f.endpoint(), "RH_TOKEN_FILE=" + f.tokenFile("operator")},
	}
}

// bothWays runs a test with and without `applying`, each on a fleet of its own.
func bothWays(t *testing.T, nodes []string, test func(*testing.T, *fleet, *workspace)) {
	t.Parallel()
	for name, provider := range map[string]string{"applying": keepsToPlan, "without applying": ""} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, nodes...)
			w := f.workspace()
			w.provider = provider
			test(t, f, w)
		})
	}
}

// write replaces the configuration.
func (w *workspace) write(blocks ...string) *workspace {
	w.file("main.tf", fmt.Sprintf(`terraform {
  required_providers {
    rh = { source = "terraform.local/local/rh" }
  }
}
provider "rh" {
%s
}
%s`, w.provider, strings.Join(blocks, "\n")))
	return w
}

func (w *workspace) file(name, content string) {
	path := filepath.Join(w.dir, name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(w.t, os.WriteFile(path, []byte(content), 0o644))
}

// checkout copies the folder, state and all, with new timestamps.
func (w *workspace) checkout() *workspace {
	fresh := *w
	fresh.dir = w.t.TempDir()
	require.NoError(w.t, os.CopyFS(fresh.dir, os.DirFS(w.dir)))
	return &fresh
}

func (w *workspace) command(verb string, args ...string) *exec.Cmd {
	cmd := commandIn(w.namespace, terraformPath, append([]string{verb, "-no-color"}, args...)...)
	// The keys for TLS between Terraform and the provider take two fifths of a small plan's CPU time.
	cmd.Dir, cmd.Env = w.dir, append(append(os.Environ(), "TF_INPUT=0", "TF_DISABLE_PLUGIN_TLS=1"), w.env...)
	return cmd
}

// try returns the output with Terraform's line wrapping undone.
func (w *workspace) try(verb string, args ...string) (string, error) {
	output, err := w.command(verb, args...).CombinedOutput()
	return strings.Join(strings.Fields(string(output)), " "), err
}

func (w *workspace) must(verb string, args ...string) string {
	w.t.Helper()
	output, err := w.try(verb, args...)
	require.NoError(w.t, err, output)
	return output
}

func (w *workspace) fails(verb string, args ...string) string {
	w.t.Helper()
	output, err := w.try(verb, args...)
	require.Error(w.t, err, output)
	return output
}

func (w *workspace) apply() string   { w.t.Helper(); return w.must("apply", "-auto-approve") }
func (w *workspace) destroy() string { w.t.Helper(); return w.must("destroy", "-auto-approve") }

func (w *workspace) requireEmptyPlan() { w.t.Helper(); w.must("plan", "-detailed-exitcode") }

// resourceValues holds the attributes that the tests look at. What is unknown is absent.
type resourceValues struct {
	Name        string            `json:"name"`
	Node        string            `json:"node"`
	Status      string            `json:"status"`
	Placement   map[string]string `json:"placement"`
	Revisions   map[string]string `json:"revisions"`
	Allocations api.Holdings      `json:"allocations"`
}

// resources is by address.
type resources map[string]resourceValues

// placements is by "waveform.component".
func (r resources) placements() map[string]string {
	nodes := map[string]string{}
	for _, values := range r {
		for component, node := range values.Placement {
			nodes[values.Name+"."+component] = node
		}
	}
	return nodes
}

// save plans into saved.tfplan, and returns what that holds and what was printed.
func (w *workspace) save() (resources, string) {
	w.t.Helper()
	output := w.must("plan", "-out=saved.tfplan")
	shown, err := w.command("show", "-json", "saved.tfplan").Output()
	require.NoError(w.t, err)
	var plan tfjson.Plan
	require.NoError(w.t, json.Unmarshal(shown, &plan))
	planned := resources{}
	for _, change := range plan.ResourceChanges {
		if change.Change.After != nil {
			after, _ := json.Marshal(change.Change.After)
			var values resourceValues
			require.NoError(w.t, json.Unmarshal(after, &values))
			planned[change.Address] = values
		}
	}
	return planned, output
}

func (w *workspace) applySaved() { w.t.Helper(); w.must("apply", "saved.tfplan") }

func (w *workspace) state() resources {
	w.t.Helper()
	var state struct {
		Resources []struct {
			Type, Name string
			Instances  []struct {
				IndexKey   json.RawMessage `json:"index_key"`
				Attributes resourceValues
			}
		}
	}
	require.NoError(w.t, json.Unmarshal([]byte(readFile(w.t, filepath.Join(w.dir, "terraform.tfstate"))), &state))
	all := resources{}
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			address := resource.Type + "." + resource.Name
			if instance.IndexKey != nil {
				address += "[" + string(instance.IndexKey) + "]"
			}
			all[address] = instance.Attributes
		}
	}
	return all
}

// node is an rh_node whose capacity does not depend on the test machine's load.
func node(name string, cores float64, attributes ...string) string {
	return fmt.Sprintf(`resource "rh_node" %q {
  name       = %[1]q
  cpu_cores  = %v
  thresholds = { cpu_idle = -1 }
  %s
}`, name, cores, strings.Join(attributes, "\n"))
}

// waveform is an rh_waveform that settles fast. on lists the addresses of its nodes.
func waveform(name, on string, attributes ...string) string {
	var nodes []string
	for address := range strings.FieldsSeq(on) {
		nodes = append(nodes, "rh_node."+address+".name")
	}
	if nodes != nil {
		attributes = append(attributes, "nodes = ["+strings.Join(nodes, ", ")+"]")
	}
	if !strings.Contains(strings.Join(attributes, ""), "settle_time") {
		attributes = append(attributes, `settle_time = "50ms"`)
	}
	return fmt.Sprintf("resource \"rh_waveform\" %q {\n name = %[1]q\n %s\n}", name, strings.Join(attributes, "\n"))
}

func components(entries ...string) string {
	return "components = {\n" + strings.Join(entries, "\n") + "\n}"
}

// idle is a component that does nothing.
func idle(name string, attributes ...string) string {
	return fmt.Sprintf("%s = {\n command = [\"sleep\", \"3600\"]\n %s\n}", name, strings.Join(attributes, "\n"))
}

// shell is a component that runs a script.
func shell(name, script string, attributes ...string) string {
	return fmt.Sprintf("%s = {\n command = [\"sh\", \"-c\", %q]\n %s\n}", name, script, strings.Join(attributes, "\n"))
}

// sized is a waveform of one idle component, c, with a floor.
func sized(name, on string, cores float64) string {
	return waveform(name, on, components(idle("c", fmt.Sprint("cpu_cores = ", cores))))
}

// output applies, and decodes the value of an expression into target.
func (w *workspace) output(expression string, target any) {
	w.t.Helper()
	w.file("output.tf", fmt.Sprintf("output \"it\" { value = %s }", expression))
	w.apply()
	encoded, err := w.command("output", "-json", "it").Output()
	require.NoError(w.t, err)
	require.NoError(w.t, json.Unmarshal(encoded, target))
}
