package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-rh/internal/api"
)

func healthAttribute() schema.SingleNestedAttribute {
	return schema.SingleNestedAttribute{
		Optional: true,
		MarkdownDescription: "A [health check](../guides/health.md), by one of `command`, `tcp`, `http`, `flow` and `notify`. The next `start_order` and the apply wait until it " +
			"first passes, and a component that stays unhealthy is restarted. A change restarts nothing, except one of `notify`.",
		Attributes: map[string]schema.Attribute{
			"command": stringList("A program and its arguments, which must exit with 0. It runs as the component does, and `$(RH_…)` is replaced."),
			"tcp":     optionalString("A port that the component must listen on or have accepted a peer on: its name in a connection, as in `\"in\"`, or a number. The check does not connect."),
			"http":    optionalString("A URL that must answer a GET with a status from 200 to 399. `$(RH_…)` is replaced."),
			"flow":    optionalString("A port on which data must move, as in `\"out\"`. The check fails if the component has input, is not held up by a stage after it, and sends nothing there. An input port must be read."),
			"notify": schema.BoolAttribute{
				Optional: true, MarkdownDescription: "With `true`, the component must send `READY=1` to `NOTIFY_SOCKET`, as for systemd. Once it has sent `WATCHDOG=1`, it must repeat that within every `interval`.",
			},
			"call": schema.BoolAttribute{
				Optional: true, MarkdownDescription: "Whether a REDHAWK component must answer a call, beside any other check. Defaults to `true`, also without `health`.",
			},
			"interval": optionalString(fmt.Sprintf("The time between checks, once the component is ready. Defaults to `\"%s\"`.", api.DefaultHealthInterval)),
			"timeout": optionalString(fmt.Sprintf("How long one check may take. Defaults to the `interval`, but at least %s and at most %s.",
				api.LeastDefaultHealthTimeout, api.MostDefaultHealthTimeout)),
			"failures":      optionalInt(fmt.Sprintf("How many checks in a row must fail before the component is restarted. Defaults to `%d`.", api.DefaultHealthFailures)),
			"start_timeout": optionalString(fmt.Sprintf("How long after its launch the component may take to be ready. Defaults to `\"%.0fs\"`. With `flow`, it is how long the check passes in any case, and there is no default.", api.DefaultStartTimeout.Seconds())),
		},
	}
}
