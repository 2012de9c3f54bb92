package provider

import (
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

const defaultTimeout = 5 * time.Minute

func timeoutsAttribute() schema.Attribute {
	byDefault := fmt.Sprintf(" Defaults to `\"%.0fm\"`.", defaultTimeout.Minutes())
	return nestedObject("How long each step may take.", map[string]schema.Attribute{
		"create": optionalString("How long a create may take, with all waiting, before it is given up and taken back." + byDefault),
		"update": optionalString("How long an update may take, with all waiting, before it is given up and taken back." + byDefault),
		"delete": optionalString("How long Terraform waits for a destroy. The domain carries on after that." + byDefault),
	})
}

// decodeTimeouts returns the timeouts by their verbs, with the default for those that are not set.
func (r *domainResource) decodeTimeouts(d *decoder, raw tftypes.Value) map[string]time.Duration {
	timeouts := map[string]time.Duration{"create": defaultTimeout, "update": defaultTimeout, "delete": defaultTimeout}
	given, _ := r.decodeAttribute(d, raw, "timeouts").(map[string]any)
	for verb, value := range api.Sorted(given) {
		text, known := value.(string)
		if !known {
			continue
		}
		duration, err := time.ParseDuration(text)
		if err != nil || duration <= 0 || duration > api.MaxDuration {
			d.fail(api.Path{"timeouts", verb}, `A timeout must be above zero and at most 24h, such as "30s" or "5m", and %.80q is not.`, text)
			continue
		}
		timeouts[verb] = duration
	}
	return timeouts
}

func (r *domainResource) timeout(raw tftypes.Value, verb string) time.Duration {
	return r.decodeTimeouts(new(decoder), raw)[verb]
}
