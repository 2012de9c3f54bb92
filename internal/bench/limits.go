//go:build linux

package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"strings"
)

//go:embed limits
var limitFiles embed.FS

// limit is a configuration whose local.size can be raised to a limit that the docs state.
type limit struct {
	name    string
	most    int
	command func(context.Context, *workspace) (cost, error)
	files   []string
}

var limits = []limit{
	{"a node's providers", 512, applying, []string{"node.tf"}},
	{"components and connections", 1000, applying, []string{"fleet.tf", "components.tf"}},
	{"replicas and pairs", 1000, applying, []string{"fleet.tf", "replicas.tf"}},
	{"properties", 1000, applying, []string{"fleet.tf", "properties.tf"}},
	{"entries of resources", 1000, applying, []string{"resources.tf"}},
	{"entries of tuners", 5000, applying, []string{"real_node.tf", "tuners.tf"}},
	// Its components are no REDHAWK programs, so it is only planned.
	{"instances of a SAD", 1000, planning, []string{"real_node.tf", "sad.tf", "dom/stage.spd.xml", "dom/stage.scd.xml", "dom/stage.prf.xml", "dom/stage"}},
}

// limitNodes is the count in limits/fleet.tf.
const limitNodes = 20

// benchLimits plans and applies input at each limit and at a quarter of it, and has input past it refused.
func benchLimits(ctx context.Context, o options, out *report) error {
	out.row("CPU time\tsize\ta quarter\tthe whole\tthe agent's part\trefusal of one more")
	for _, l := range limits {
		progress("%s", l.name)
		quarter, err := l.measure(ctx, o, l.most/4, l.command)
		if err != nil {
			return err
		}
		whole, err := l.measure(ctx, o, l.most, l.command)
		if err != nil {
			return err
		}
		refused, err := l.measure(ctx, o, l.most+1, refusing)
		if err != nil {
			return err
		}
		out.row("%s\t%d\t%.2f s\t%.2f s\t%.2f s\t%.2f s", l.name, l.most, quarter.cpu().Seconds(), whole.cpu().Seconds(), whole.agent.Seconds(), refused.cpu().Seconds())
		out.atMost(l.name+": the whole against a quarter", 4*growthAllowance, whole.cpu().Seconds()/quarter.cpu().Seconds())
	}
	return nil
}

// benchLargestNode plans one node at its limits, with release 0.1.0 and with this build.
func benchLargestNode(ctx context.Context, o options, out *report) error {
	node, released := limits[0], o
	released.agent, released.provider = o.earlier+"/rh-agent", o.earlier
	earlier, err := node.measure(ctx, released, node.most, planning)
	if err != nil {
		return err
	}
	ours, err := node.measure(ctx, o, node.most, planning)
	if err != nil {
		return err
	}
	out.row("\ttime\tCPU of Terraform\tthe provider\tthe agent\tthe largest process")
	row := func(name string, c cost) {
		out.row("%s\t%.2f s\t%.2f s\t%.2f s\t%.2f s\t%.0f MiB", name, c.wall.Seconds(), c.terraform.Seconds(), c.provider.Seconds(), c.agent.Seconds(), c.peakMiB)
	}
	row("0.1.0", earlier)
	row("this build", ours)
	out.atMost("CPU time against 0.1.0", 0.1, ours.cpu().Seconds()/earlier.cpu().Seconds())
	out.atMost("the same without Terraform's own", 0.1, (ours.provider+ours.agent).Seconds()/(earlier.provider+earlier.agent).Seconds())
	out.atMost("the largest process against 0.1.0", 0.1, ours.peakMiB/earlier.peakMiB)
	return nil
}

func planning(ctx context.Context, w *workspace) (cost, error) { return w.run(ctx, "Plan: ", "plan") }

func applying(ctx context.Context, w *workspace) (cost, error) {
	return w.run(ctx, "Apply complete", "apply", "-auto-approve")
}

func refusing(ctx context.Context, w *workspace) (cost, error) {
	c, err := w.run(ctx, "", "plan")
	if err == nil || !strings.Contains(err.Error(), "Error: Invalid") {
		return c, errors.Join(errors.New("input past the limit was not refused as invalid"), err)
	}
	return c, nil
}

// measure runs one command on a new domain, whose nodes the configuration admits.
func (l limit) measure(ctx context.Context, o options, size int, command func(context.Context, *workspace) (cost, error)) (_ cost, err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return cost{}, err
	}
	defer cleanUp(&err)
	d, err := startDomain(ctx, dir, o.agent)
	if err != nil {
		return cost{}, err
	}
	fleet, err := d.joinSimulated(ctx, limitNodes, func(context.Context, string) error { return nil })
	if err != nil {
		return cost{}, err
	}
	defer fleet.Stop()
	w, err := newWorkspace(d, o.terraform, o.provider)
	if err != nil {
		return cost{}, err
	}
	if err := l.write(w, size); err != nil {
		return cost{}, err
	}
	return command(ctx, w)
}

func (l limit) write(w *workspace, size int) error {
	dir := w.dir
	err := errors.Join(
		w.configure(fmt.Sprintf("locals { size = %d }\n", size)),
		os.Symlink(dir, w.domain.dir+"/sdr"), // That is the workspace's SDRROOT.
		os.Mkdir(dir+"/dom", 0o755),
		os.WriteFile(dir+"/dom/chain.sad.xml", stageChain(size), 0o644))
	for _, name := range l.files {
		content, readErr := limitFiles.ReadFile("limits/" + name)
		err = errors.Join(err, readErr, os.WriteFile(dir+"/"+name, content, 0o755))
	}
	return err
}

// stageChain is a SAD of that many instances of limits/dom/stage.spd.xml, each connected to the next.
func stageChain(length int) []byte {
	var placements, connections strings.Builder
	for i := range length {
		fmt.Fprintf(&placements, chainPlacement, "stage", i)
		if i > 0 {
			fmt.Fprintf(&connections, chainConnection, i-1, i)
		}
	}
	return fmt.Appendf(nil, `<softwareassembly id="DCE:chain" name="chain">
<componentfiles><componentfile id="stage" type="SPD"><localfile name="stage.spd.xml"/></componentfile></componentfiles>
<partitioning>%s</partitioning>
<assemblycontroller><componentinstantiationref refid="c0"/></assemblycontroller>
<connections>%s</connections>
</softwareassembly>`, &placements, &connections)
}
