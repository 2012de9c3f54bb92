package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
)

func nothingComputed(string, api.Computed) map[string]attr.Value { return nil }

func filerResource() domainResource {
	return define(domainResource{
		kind: api.KindFiler, computed: nothingComputed,
		description: "Holds shared storage at its latency target, by limiting how many of the components that name it in `filers` run. " +
			"See [Filers and licences](../guides/filers.md).\n\n" +
			"A filer that is destroyed while in use releases its queue gradually, and goes with its last user.",
		attributes: map[string]schema.Attribute{
			"name":            nameAttribute("Unique among the domain's filers."),
			"path":            optionalString("A folder on the filer that the `--run-as` user can write. Each node that has it measures it."),
			"source":          choice("How `path` is measured: by small synchronous operations, or from the kernel's NFS client statistics.", api.FilerSources),
			"latency_command": stringList("In place of `path`, a program on the nodes that prints the latency in milliseconds, and its arguments."),
			"limits": schema.ListAttribute{
				Optional: true, ElementType: types.Float64Type,
				MarkdownDescription: "L1, L2 and L3 in milliseconds, each at least 1.0 and larger than the one before. Defaults to `[5, 10, 18]`.",
			},
			"min_jobs": optionalInt(fmt.Sprintf("How many jobs may run whatever the latency. Defaults to `%d`.", api.DefaultMinJobs)),
			"max_jobs": optionalInt(fmt.Sprintf("The most jobs that may run at once. Defaults to `%d`.", api.DefaultMaxJobs)),
			"period":   optionalString(fmt.Sprintf("The time between measurements, and between cycles, from `\"%s\"`. Defaults to `\"%s\"`.", api.MinFilerPeriod, api.DefaultFilerPeriod)),
			"preempt":  schema.BoolAttribute{Optional: true, MarkdownDescription: "Whether jobs are suspended while the latency is over L3. Defaults to `false`."},
			"enabled":  schema.BoolAttribute{Optional: true, MarkdownDescription: "With `false` it is still measured, and its queue is released gradually. Defaults to `true`."},
		},
	})
}
