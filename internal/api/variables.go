package api

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The variables that tell every component who and where it is.
const (
	VarWaveform  = "RH_WAVEFORM"
	VarComponent = "RH_COMPONENT"
	VarNode      = "RH_NODE"
	VarInstance  = "RH_INSTANCE"
	VarWorkDir   = "RH_WORK_DIR"
	// VarReplica is given only to replicas.
	VarReplica = "RH_REPLICA_INDEX"
)

const (
	portPrefix     = "RH_PORT_"
	propertyPrefix = "RH_PROP_"
)

var (
	identityVariables = []string{VarWaveform, VarComponent, VarNode, VarInstance, VarWorkDir}
	plainReference    = regexp.MustCompile(`\$\(RH_[A-Za-z0-9_]*\)`)
	notInVariable     = regexp.MustCompile(`[^A-Za-z0-9]`)
)

func reservedVariable(name string) bool {
	return slices.Contains(identityVariables, name) || name == VarReplica ||
		slices.ContainsFunc([]string{portPrefix, propertyPrefix, resourcePrefix, tunerPrefix}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// givenByAgent reports whether a variable cannot hold a user's secret.
func givenByAgent(name string) bool {
	return reservedVariable(name) && !strings.HasPrefix(name, propertyPrefix) || slices.Contains([]string{VarSlot, VarAccelerator, VarLicense, VarPID}, name)
}

func variableName(prefix, name string) string {
	return prefix + strings.ToUpper(notInVariable.ReplaceAllString(name, "_"))
}

// pieces splits an argument at its references. Each piece is literal text, and
// the name of the variable that follows it or "".
func pieces(argument string) iter.Seq2[string, string] {
	const opening = "$(RH_"
	return func(yield func(text, name string) bool) {
		// The text from start on has not been yielded, and has no reference before from.
		start, from := 0, 0
		for {
			found := strings.Index(argument[from:], opening)
			if found < 0 {
				yield(argument[start:], "")
				return
			}
			dollar := from + found
			rest := strings.TrimLeftFunc(argument[dollar+len(opening):], inVariableName)
			from = len(argument) - len(rest)
			if !strings.HasPrefix(rest, ")") {
				continue
			}
			text, name, next := argument[start:dollar], argument[dollar+len("$("):from], from+1
			if strings.HasSuffix(text, "$") { // it is escaped, and stays with one "$"
				name, next = "", dollar+1
			}
			if !yield(text, name) {
				return
			}
			start = next
		}
	}
}

func inVariableName(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z'
}

// Expand replaces each $(RH_NAME) in argument, and turns $$(RH_NAME) into the
// literal text. Values are not expanded again. It also returns a variable that
// env lacks, if there is one. MeasureCommand tells how long the result will be.
func Expand(argument string, env map[string]string) (expanded, missing string) {
	var result strings.Builder
	for text, name := range pieces(argument) {
		result.WriteString(text)
		if name == "" {
			continue
		}
		value, found := env[name]
		if !found {
			missing = name
		}
		result.WriteString(value)
	}
	return result.String(), missing
}

// ExpandCommand expands each argument of a command that has been validated.
func ExpandCommand(command []string, env map[string]string) (expanded []string) {
	for _, argument := range command {
		text, _ := Expand(argument, env)
		expanded = append(expanded, text)
	}
	return expanded
}

// MergeEnv returns the variables of all the layers. Each overrides those before it.
func MergeEnv(layers ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

// Literal returns the argument that Expand turns into text.
func Literal(text string) string {
	return plainReference.ReplaceAllString(text, "$$$0")
}

// PropertyVariables returns a component's properties as variables.
func (s WaveformSpec) PropertyVariables(component string) map[string]string {
	variables := map[string]string{}
	for name, value := range s.Properties[component] {
		variables[variableName(propertyPrefix, name)] = propertyText(value)
	}
	return variables
}

// propertyText gives a string as it is and anything else as JSON, in one
// spelling whatever encoders it has passed through.
func propertyText(raw json.RawMessage) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // raw is a part of a document that has been parsed
	if text, ok := value.(string); ok {
		return text
	}
	return jsonText(value)
}

func jsonText(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}

// The variables of an accelerator's command.
const (
	VarSlot        = "RH_SLOT"
	VarAccelerator = "RH_ACCELERATOR"
)

// The variables of a licence pool's commands, beside the job's names.
const (
	VarLicense      = "RH_LICENSE"
	VarLicenseCount = "RH_LICENSE_COUNT"
	VarPID          = "RH_PID"
)
