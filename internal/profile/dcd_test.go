package profile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
)

const dcd = `<deviceconfiguration name="n">
<componentfiles><componentfile id="g"><localfile name="/devices/GPP/GPP.spd.xml"/></componentfile></componentfiles>
<partitioning><componentplacement><componentfileref refid="g"/><componentinstantiation id="gpp"><componentproperties>
<simpleref refid="DCE:fefb9c66-d14a-438d-ad59-2cfd1adb272b" value="armv7l"/><simpleref refid="slots" value="4"/>
<structref refid="thresholds"><simpleref refid="cpu_idle" value="-5"/><simpleref refid="mem_free" value="64"/></structref>
<structref refid="affinity"><simpleref refid="affinity::blacklist_cpus" value="0-1"/></structref>
</componentproperties><deployerrequires><requires id="color" value="red"/></deployerrequires></componentinstantiation>
<componentinstantiation id="second"/></componentplacement></partitioning></deviceconfiguration>`

func TestDCDWithAndWithoutTheGPP(t *testing.T) {
	want := api.NodeSpec{
		DeployerRequires: map[string]string{"color": "red"}, ProcessorName: new("armv7l"), BlacklistCPUs: new("0-1"),
		Thresholds: &api.Thresholds{CPUIdle: new(-1.0), MemFree: new(64.0)},
	}
	files := tree{dcdFile: dcd}
	n, err := profile.ReadDCD(install(t, files), "/nodes/n/DeviceManager.dcd.xml")
	require.NoError(t, err)
	assert.Equal(t, want, n.Spec)
	assert.Contains(t, remarks(n.Remarks), `:4: the property "slots" has no effect`)
	assert.Contains(t, remarks(n.Remarks), `:8: the executable device "second"`)

	files["dev/devices/GPP/GPP.spd.xml"] = `<softpkg><propertyfile><localfile name="GPP.prf.xml"/></propertyfile></softpkg>`
	files["dev/devices/GPP/GPP.prf.xml"] = `<properties><simple id="DCE:1" name="slots" type="long"><kind kindtype="allocation"/><action type="ge"/></simple>
<simple id="blank" type="string"><kind kindtype="allocation"/></simple><simple id="other" type="long"><value>1</value></simple></properties>`
	n, err = profile.ReadDCD(install(t, files), "/nodes/n/DeviceManager.dcd.xml")
	require.NoError(t, err)
	assert.Equal(t, want, n.Spec)
	assert.Equal(t, map[string]api.DeviceProperty{"DCE:1": {Name: "slots", Value: "4", Action: "ge", Numeric: true}}, n.Properties)
}
