package provider

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// addDiagnostic attaches d to the attribute at a path of a resource of that type.
func addDiagnostic(diags *diag.Diagnostics, d diag.Diagnostic, typ tftypes.Type, at api.Path) {
	if len(at) > 0 {
		d = diag.WithPath(attributePath(typ, at), d)
	}
	diags.Append(d)
}

// attributePath follows at to an attribute and one of its elements. For a longer
// path Terraform would quote the resource's first line and not the element.
func attributePath(typ tftypes.Type, at api.Path) path.Path {
	attribute := path.Root(at[0])
	if len(at) > 1 {
		switch typ.(tftypes.Object).AttributeTypes[at[0]].(type) {
		case tftypes.Map, tftypes.Object:
			return attribute.AtMapKey(at[1])
		case tftypes.List:
			index, _ := strconv.Atoi(at[1])
			return attribute.AtListIndex(index)
		}
	}
	return attribute
}

// addProblems reports what is wrong with a subject, such as "waveform", of that type.
func addProblems(diags *diag.Diagnostics, typ tftypes.Type, subject string, problems []api.Problem) {
	for _, problem := range problems {
		summary := "Invalid " + cmp.Or(api.Printable(problem.Path.String()), subject)
		addDiagnostic(diags, diag.NewErrorDiagnostic(summary, problem.Message), typ, problem.Path)
	}
}

// withDestroyAdvice ends each error with the way to destroy a resource that can no longer be planned.
func withDestroyAdvice(diags diag.Diagnostics) diag.Diagnostics {
	advised := diags.Warnings()
	for _, failure := range diags.Errors() {
		var d diag.Diagnostic = diag.NewErrorDiagnostic(failure.Summary(), failure.Detail()+"\n\n"+api.DestroyAdvice)
		if located, ok := failure.(diag.DiagnosticWithPath); ok {
			d = diag.WithPath(located.Path(), d)
		}
		advised.Append(d)
	}
	return advised
}

func addWarnings(diags *diag.Diagnostics, typ tftypes.Type, warnings []api.Warning) {
	for _, w := range warnings {
		addDiagnostic(diags, diag.NewWarningDiagnostic(w.Summary, w.Message), typ, w.Path)
	}
}

// addError reports a failed call. verb is what was being done to the subject.
func addError(diags *diag.Diagnostics, typ tftypes.Type, verb, subject string, err error) {
	var at api.Path
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		at = refusal.Path
	}
	summary := "Cannot " + verb + " " + subject
	switch {
	case errors.Is(err, client.ErrUnreachable):
		summary = "The agent is unreachable"
	case errors.Is(err, client.ErrWrongAuthority):
		summary = "The agent has the wrong CA"
	case api.HasCode(err, api.CodeUnauthenticated):
		summary = "The token is wrong"
	case api.HasCode(err, api.CodeForbidden):
		summary = "The token does not allow this"
	case api.HasCode(err, api.CodeNoFit):
		summary = "Cannot place " + subject
	case api.HasCode(err, api.CodePlanAgain):
		summary = "Plan again for " + subject
	}
	if len(at) > 0 {
		summary += " (" + api.Printable(at.String()) + ")"
	}
	addDiagnostic(diags, diag.NewErrorDiagnostic(summary, err.Error()), typ, at)
}
