package property

import "strings"

// The ids of the properties by which REDHAWK sets up a component's logging.
const (
	LoggingURIID = "LOGGING_CONFIG_URI"
	LogLevelID   = "LOG_LEVEL"
	DebugLevelID = "DEBUG_LEVEL"
)

// NoDebugLevel leaves a component at the level of its logging configuration.
const NoDebugLevel = -1

var debugLevels = map[string]int{
	"FATAL": 0, "ERROR": 1, "WARN": 2, "INFO": 3, "DEBUG": 4, "TRACE": 5, "ALL": 5,
	"0": 0, "1": 1, "2": 2, "3": 3, "4": 4, "5": 5,
}

// DebugLevel returns the number by which a component is told a logging level.
// Python and Java components do not start if they are given anything but a number.
// As in REDHAWK, OFF has none, and any word that starts with an I means INFO.
func DebugLevel(level string) int {
	level = strings.ToUpper(strings.TrimSpace(level))
	if strings.HasPrefix(level, "I") {
		level = "INFO"
	}
	number, known := debugLevels[level]
	if !known {
		return NoDebugLevel
	}
	return number
}
