package sca

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// launcher matches the programs whose first operand is another program.
	launcher = regexp.MustCompile(`^(python[\d.]*|java|valgrind(\.bin)?|(ba|da)?sh|perl)$`)
	// optionsWithValue are the launchers' options that take the next word.
	optionsWithValue = []string{"-cp", "-classpath", "--class-path", "--module-path", "--add-modules", "--add-opens", "--add-exports", "-W"}
)

// Arguments returns the ID VALUE pairs of a REDHAWK component's command line, or
// nil if it is not a component's (devices, services and managers are not). argv
// may start with an interpreter, valgrind, or java and its options.
func Arguments(argv []string) map[string]string {
	arguments := pairsOf(argv)
	if arguments["COMPONENT_IDENTIFIER"] == "" || arguments["NAMING_CONTEXT_IOR"] == "" || arguments["DEVICE_MGR_IOR"] != "" {
		return nil
	}
	return arguments
}

// DeviceArguments is Arguments for a device or a service.
func DeviceArguments(argv []string) map[string]string {
	arguments := pairsOf(argv)
	if arguments["DEVICE_MGR_IOR"] == "" || arguments["DEVICE_ID"]+arguments["SERVICE_NAME"] == "" {
		return nil
	}
	return arguments
}

func pairsOf(argv []string) map[string]string {
	words := afterProgram(argv)
	// The pairs end the line, so an odd word belongs to an unknown launcher.
	words = words[len(words)%2:]
	arguments := map[string]string{}
	for pair := range slices.Chunk(words, 2) {
		arguments[pair[0]] = pair[1]
	}
	return arguments
}

func afterProgram(argv []string) []string {
	for i := 0; i < len(argv); i++ {
		switch word := argv[i]; {
		case slices.Contains(optionsWithValue, word):
			i++
		case !strings.HasPrefix(word, "-") && !launcher.MatchString(path.Base(word)):
			return argv[i+1:]
		}
	}
	return nil
}
