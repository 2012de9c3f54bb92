package provider

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"
)

// TuneProcess cuts what the framework spends on each attribute. It is for before serving.
func TuneProcess() {
	// The framework traces every attribute, and Terraform parses all that only to drop it.
	if !slices.ContainsFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TF_LOG") }) {
		for _, logger := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
			_ = os.Setenv(logger, "off") // fails only for a malformed name
		}
	}
	// It makes much garbage and keeps little.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}
