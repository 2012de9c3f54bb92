package sca

import (
	"regexp"
	"strings"
)

const (
	// DefaultORBConfig is the file that omniORB reads unless OMNIORB_CONFIG names another.
	DefaultORBConfig = "/etc/omniORB.cfg"
	// MaxORBConfigSize is the most bytes that are read of such a file.
	MaxORBConfigSize = 1 << 20
	// EndpointOption starts the name of each of omniORB's options for where it listens
	// and what it publishes, such as endPoint, endPointNoPublish and endPointPublish.
	EndpointOption = "endPoint"
)

// orbOption matches a line of the form "name = value". One without a name gives
// the option above it a further value.
var orbOption = regexp.MustCompile(`^\s*([^#=\s][^=]*)?=`)

// WithoutEndpoints returns an omniORB configuration with its endpoint options
// commented out, so that omniORB's messages still give the right line numbers.
func WithoutEndpoints(config string) string {
	var result strings.Builder
	// inEndpoint is set while the latest option is one of them, and continued after
	// a value that ends in a backslash.
	var inEndpoint, continued bool
	for line := range strings.Lines(config) {
		option := orbOption.FindStringSubmatch(line)
		// The old form "ORBInitRef name=value" has an equals sign too, but starts no option.
		if !continued && (option == nil || strings.HasPrefix(option[1], "ORBInitRef")) {
			result.WriteString(line)
			continue
		}
		if !continued && option[1] != "" {
			inEndpoint = strings.HasPrefix(option[1], EndpointOption)
		}
		if inEndpoint {
			result.WriteString("# ")
		}
		result.WriteString(line)
		continued = strings.HasSuffix(strings.TrimSpace(line), `\`)
	}
	return result.String()
}
