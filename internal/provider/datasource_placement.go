package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/assembly"
)

func newPlacementDataSource() datasource.DataSource {
	waveform := new(waveformResource())
	// The key of the entry gives the name.
	waveform.described.OptionalAttributes["name"] = struct{}{}
	return &domainDataSource{
		typeName: "rh_placement",
		description: "Would these waveforms fit beside what runs now, and where? They are placed together, and nothing is reserved. " +
			"A lack of room is an answer, and fails no plan.",
		dynamic: map[string]tftypes.Type{"waveforms": tftypes.Map{ElementType: waveform.described}},
		attributes: map[string]schema.Attribute{
			"waveforms": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "By name, objects with the attributes of [`rh_waveform`](../resources/waveform.md), except that a component needs no `command`. " +
					"One with the name of a running waveform takes its place.",
			},
			"without_nodes": schema.ListAttribute{
				Optional: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.NoNullValues()},
				MarkdownDescription: "Nodes to take out. What runs on them has to find a place too.",
			},
			"fits":   readBool("Whether everything has a place."),
			"reason": readString("Why something does not fit, or empty if all does."),
			"placements": schema.MapAttribute{
				Computed: true, ElementType: types.MapType{ElemType: types.StringType},
				MarkdownDescription: "The `placement` of each waveform that was asked about or displaced. It is empty unless all fit.",
			},
			"tuner_placements": schema.MapAttribute{
				Computed: true, ElementType: types.MapType{ElemType: types.StringType},
				MarkdownDescription: "The `tuner_placement` of each of those that asks for a tuner or a device.",
			},
			"reservations": readStringMap("The node of each reservation that was displaced."),
			"moves":        readNumber("How many running components and reservations would change their node."),
		},
		read: func(ctx context.Context, s *session, config tfsdk.Config, diags *diag.Diagnostics) (map[string]any, error) {
			var question api.Question
			diags.Append(config.GetAttribute(ctx, path.Root("without_nodes"), &question.Without)...)
			for name, value := range api.Sorted(as[map[string]tftypes.Value](as[map[string]tftypes.Value](config.Raw)["waveforms"])) {
				if value.IsNull() {
					continue
				}
				spec, problems := askedWaveform(waveform, name, value, s.sdrroot)
				for _, problem := range problems {
					diags.AddAttributeError(path.Root("waveforms").AtMapKey(name), "Invalid "+api.Printable(api.Path{"waveforms", name}.To(problem.Path...).String()), problem.Message)
				}
				question.Waveforms = append(question.Waveforms, spec)
			}
			if diags.HasError() {
				return nil, nil
			}
			verdict, err := s.domain.WhatIf(ctx, question)
			addWarnings(diags, config.Raw.Type(), verdict.Warnings)
			return plain(verdict), err
		},
	}
}

func askedWaveform(waveform *domainResource, name string, value tftypes.Value, sdrroot string) (api.WaveformSpec, []api.Problem) {
	var d decoder
	spec := waveform.decodeSpec(&d, value)
	if given := spec.Waveform.Name; given != "" && given != name {
		d.fail(api.Path{"name"}, "The entry's key is the waveform's name, so make that %.80q, or leave name out.", given)
	}
	if len(d.problems) > 0 {
		return api.WaveformSpec{}, d.problems
	}
	spec.Waveform.Name = name
	// What a component runs has no bearing here, and may refer to what is not given.
	for component, c := range spec.Waveform.Components {
		if c.Command != nil || spec.Waveform.SADFile == nil {
			c.Command, c.Source, c.SourceExclude = []string{"true"}, nil, nil
			spec.Waveform.Components[component] = c
		}
	}
	if problems := spec.Validate(nil); len(problems) > 0 {
		return api.WaveformSpec{}, problems
	}
	result := assembly.Expand(spec, nil, sdrroot)
	if len(result.Problems) > 0 {
		return api.WaveformSpec{}, result.Problems
	}
	return *result.Spec.Waveform, result.Spec.Validate(nil)
}
