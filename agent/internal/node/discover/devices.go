package discover

import (
	"cmp"
	"context"
	"strings"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
)

// findDevice describes a device or a service as a member of its DeviceManager, whose label stands for an application's name.
// It returns nothing for the GPP, which no rh_device runs.
func (n Node) findDevice(ctx context.Context, sighting api.Sighting, s process.Entry, arguments map[string]string, q nodeapi.Search) []api.Sighting {
	if profile.IsGPP(arguments["PROFILE_NAME"]) {
		return nil
	}
	domain, label, _ := strings.Cut(arguments["DOM_PATH"], "/")
	m := &api.Member{Domain: domain, Context: label, Application: label, ID: cmp.Or(arguments["SERVICE_NAME"], arguments["DEVICE_ID"]), Device: true}
	sighting.Member = m
	// Anybody can put a reference on a command line, so only our user's are called.
	if sighting.Refusal != "" {
		return []api.Sighting{sighting}
	}
	live, err := sca.ManagerOf(ctx, arguments)
	m.Profile, m.Reference = live.Profile, string(live.Member)
	switch {
	case err != nil:
		sighting.Refusal = "is a device or service whose DeviceManager cannot be read: " + err.Error()
	case live.Member == "":
		sighting.Refusal = "is a device or service that has not registered with its DeviceManager, or does not answer"
	case q.Application != "" && q.Names(*m):
		m.Arguments = arguments
		n.describeSetup(&sighting, s)
		err = readMember(ctx, m, q.Properties[m.ID])
		if err != nil {
			sighting.Refusal = "does not answer: " + err.Error()
		}
	}
	return []api.Sighting{sighting}
}
