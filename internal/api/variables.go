package api

import (
	"bytes"
	"encoding/json"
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
	referencePattern  = regexp.MustCompile(`\$?\$\((RH_[A-Za-z0-9_]*)\)`)
	plainReference    = regexp.MustCompile(`\$\(RH_[A-Za-z0-9_]*\)`)
	notInVariable     = regexp.MustCompile(`[^A-Za-z0-9]`)
)

func reservedVariable(name string) bool {
	return slices.Contains(identityVariables, name) || name == VarReplica || strings.HasPrefix(name, portPrefix) || strings.HasPrefix(name, propertyPrefix) || strings.HasPrefix(name, resourcePrefix)
}

// givenByAgent reports whether a variable cannot hold a user's secret.
func givenByAgent(name string) bool {
	return reservedVariable(name) && !strings.HasPrefix(name, propertyPrefix) || slices.Contains([]string{VarSlot, VarAccelerator, VarLicense, VarPID}, name)
}

func variableName(prefix, name string) string {
	return prefix + strings.ToUpper(notInVariable.ReplaceAllString(name, "_"))
}

// Expand replaces each $(RH_NAME) in argument, and turns $$(RH_NAME) into the
// literal text. Values are not expanded again. It also returns a variable that
// env lacks, if there is one.
func Expand(argument string, env map[string]string) (expanded, missing string) {
	expanded = referencePattern.ReplaceAllStringFunc(argument, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		name := reference[2 : len(reference)-1]
		value, ok := env[name]
		if !ok {
			missing = name
		}
		return value
	})
	return expanded, missing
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
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}
