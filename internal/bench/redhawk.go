//go:build linux

package main

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/assembly"
)

const (
	chainLength = 10
	chainRounds = 9
)

//go:embed redhawk.py
var redhawkScript string

// benchRedhawk times a chain of stock components from the request until all are started, under
// our agent and under REDHAWK's managers. It needs the variables of an installation of REDHAWK 2.2.
func benchRedhawk(ctx context.Context, o options, out *report) (err error) {
	progress("starting %d REDHAWK components %d times in each of three ways", chainLength, chainRounds)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	programs, err := installChain(dir, chainLength)
	if err != nil {
		return err
	}
	theirs, floor, err := timeChainUnderRedhawk(ctx, dir, programs)
	if err != nil {
		return fmt.Errorf("REDHAWK's managers: %w", err)
	}
	endAll()
	ours, err := timeChainUnderAgent(ctx, dir, o.agent)
	if err != nil {
		return err
	}
	out.row("from the request to all started\tfirst time\tmedian")
	out.row("REDHAWK's managers\t%.3f s\t%.3f s", theirs[0], median(theirs))
	out.row("rh-agent\t%.3f s\t%.3f s", ours[0], median(ours))
	out.row("the components' own start-up\t%.3f s\t%.3f s", floor[0], median(floor))
	out.atMost("median, against REDHAWK's", 0.5, median(ours)/median(theirs))
	return nil
}

// installChain makes an SDRROOT in dir with a waveform of one SigGen and then HardLimits, and returns their programs.
func installChain(dir string, length int) (programs []string, err error) {
	for _, folder := range []string{"dom/mgr", "dom/domain", "dom/components/rh/SigGen", "dom/components/rh/HardLimit", "dev/mgr", "dev/devices/GPP"} {
		err := os.CopyFS(filepath.Join(dir, "sdr", folder), os.DirFS(filepath.Join(os.Getenv("SDRROOT"), folder)))
		if err != nil {
			return nil, fmt.Errorf("$SDRROOT must hold REDHAWK's managers, the GPP, rh.SigGen and rh.HardLimit: %w", err)
		}
	}
	var placements, connections strings.Builder
	for i := range length {
		kind := "SigGen"
		if i > 0 {
			kind = "HardLimit"
			fmt.Fprintf(&connections, chainConnection, i-1, i)
		}
		fmt.Fprintf(&placements, chainPlacement, kind, i)
		programs = append(programs, filepath.Join(dir, "sdr/dom/components/rh", kind, "cpp", kind))
	}
	for name, content := range map[string]string{
		"sdr/dom/waveforms/chain.sad.xml": fmt.Sprintf(chainSAD, &placements, &connections),
		"sdr/dev/nodes/bench.dcd.xml":     gppDCD,
		"omniORB.cfg":                     "InitRef = NameService=corbaname::127.0.0.1\nInitRef = EventService=corbaloc::127.0.0.1:11169/omniEvents\n",
	} {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	return programs, err
}

func timeChainUnderRedhawk(ctx context.Context, dir string, programs []string) (managers, floor []float64, err error) {
	script := exec.CommandContext(ctx, "python", append([]string{"-c", redhawkScript, fmt.Sprint(chainRounds)}, programs...)...)
	script.Dir, script.Stderr = dir, os.Stderr
	script.Env = append(os.Environ(), "SDRROOT="+dir+"/sdr", "OMNIORB_CONFIG="+dir+"/omniORB.cfg")
	output, err := script.Output()
	if err != nil {
		return nil, nil, err
	}
	var seconds struct{ Managers, Floor []float64 }
	err = json.Unmarshal(output, &seconds)
	return seconds.Managers, seconds.Floor, err
}

func timeChainUnderAgent(ctx context.Context, dir, program string) (seconds []float64, err error) {
	d, err := startDomain(ctx, dir, program)
	if err != nil {
		return nil, err
	}
	err = d.admitForRedhawk(ctx)
	for round := 0; err == nil && round < chainRounds; round++ {
		var took time.Duration
		took, err = d.timeChain(ctx, dir+"/sdr")
		seconds = append(seconds, took.Seconds())
	}
	return seconds, err
}

// admitForRedhawk lets the founder take any number of components, which find REDHAWK's libraries.
func (d *domain) admitForRedhawk(ctx context.Context) error {
	return d.admit(ctx, api.NodeSpec{Name: founderName, Thresholds: &api.Thresholds{Ignore: new(true)}, Env: map[string]string{
		"OSSIEHOME": os.Getenv("OSSIEHOME"), "LD_LIBRARY_PATH": os.Getenv("LD_LIBRARY_PATH"),
	}})
}

// timeChain does all that the provider does for a waveform with default settings, and then destroys it.
func (d *domain) timeChain(ctx context.Context, sdrroot string) (time.Duration, error) {
	began := time.Now()
	read := assembly.Expand(api.Spec{Waveform: &api.WaveformSpec{Name: "chain", SADFile: new("/waveforms/chain.sad.xml")}}, nil, sdrroot)
	if len(read.Problems) > 0 {
		return 0, errors.New(read.Problems[0].Message)
	}
	change, err := planChange(ctx, d.Client, read.Spec.Waveform, api.Ref{})
	if err != nil {
		return 0, err
	}
	err = d.UploadAll(ctx, slices.Collect(maps.Values(read.Sources)))
	if err != nil {
		return 0, err
	}
	operation, err := d.Submit(ctx, rand.Text(), change)
	if err != nil {
		return 0, err
	}
	for !d.allStarted(ctx) {
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		time.Sleep(5 * time.Millisecond)
	}
	took := time.Since(began)
	_, err = d.Apply(ctx, api.Change{Proposal: api.Proposal{Kind: api.KindWaveform, Name: "chain", Prior: operation.Ref}, Timeout: patience})
	return took, err
}

func (d *domain) allStarted(ctx context.Context) bool {
	status, err := d.Status(ctx)
	if err != nil || len(status.Waveforms) == 0 {
		return false
	}
	components := status.Waveforms[0].Components
	return len(components) == chainLength && !slices.ContainsFunc(components, func(c api.ComponentStatus) bool { return !c.Started })
}

const (
	chainSAD = `<softwareassembly id="DCE:chain" name="chain">
<componentfiles>
<componentfile id="SigGen" type="SPD"><localfile name="/components/rh/SigGen/SigGen.spd.xml"/></componentfile>
<componentfile id="HardLimit" type="SPD"><localfile name="/components/rh/HardLimit/HardLimit.spd.xml"/></componentfile>
</componentfiles>
<partitioning>%s</partitioning>
<assemblycontroller><componentinstantiationref refid="c0"/></assemblycontroller>
<connections>%s</connections>
</softwareassembly>`

	chainPlacement = `<componentplacement><componentfileref refid="%s"/><componentinstantiation id="c%d" startorder="%[2]d">
<usagename>c%[2]d</usagename><findcomponent><namingservice name="c%[2]d"/></findcomponent></componentinstantiation></componentplacement>`

	chainConnection = `<connectinterface id="from%d">
<usesport><usesidentifier>dataFloat_out</usesidentifier><componentinstantiationref refid="c%[1]d"/></usesport>
<providesport><providesidentifier>dataFloat_in</providesidentifier><componentinstantiationref refid="c%d"/></providesport></connectinterface>`

	// gppDCD has a GPP that is never BUSY, as our node is not.
	gppDCD = `<deviceconfiguration id="DCE:node" name="node">
<devicemanagersoftpkg><localfile name="/mgr/DeviceManager.spd.xml"/></devicemanagersoftpkg>
<componentfiles><componentfile id="GPP" type="SPD"><localfile name="/devices/GPP/GPP.spd.xml"/></componentfile></componentfiles>
<partitioning><componentplacement><componentfileref refid="GPP"/><componentinstantiation id="node:GPP"><usagename>GPP</usagename>
<componentproperties>
<simpleref refid="DCE:4a23ad60-0b25-4121-a630-68803a498f75" value="Linux"/>
<simpleref refid="DCE:fefb9c66-d14a-438d-ad59-2cfd1adb272b" value="x86_64"/>
<structref refid="thresholds"><simpleref refid="ignore" value="true"/></structref>
</componentproperties>
</componentinstantiation></componentplacement></partitioning>
<domainmanager><namingservice name="REDHAWK_DEV/REDHAWK_DEV"/></domainmanager>
</deviceconfiguration>`
)
