package provider

import "github.com/hashicorp/terraform-plugin-framework/resource/schema"

func updateAttribute() schema.Attribute {
	return nestedObject("How components are replaced; see [Updates](../guides/updates.md). Changing it restarts nothing.", map[string]schema.Attribute{
		"max_parallel": optionalInt("How many replicas of a component are replaced at a time. Defaults to a quarter of them, rounded down, and at least one."),
		"watch": optionalString("How long the apply goes on after everything runs. A crash or a failed check in that time takes the whole change back. " +
			"It comes on top of `timeouts`. Defaults to `\"0s\"`."),
		"start_first": schema.BoolAttribute{
			Optional: true, MarkdownDescription: "With `true`, a new copy is started, and must be up, before the old one is stopped. The plan shows the room that this needs, " +
				"and refuses a change for which both copies would need one port, device or licence. Defaults to `false`.",
		},
	})
}
