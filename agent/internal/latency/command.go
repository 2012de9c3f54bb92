package latency

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"

	"terraform-provider-rh/internal/api"
)

// ParseFloat alone would also take NaN, Inf, signs and hexadecimal.
var decimalPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// parseMilliseconds reads a latency_command's output. It may hold a secret, so it is not quoted.
func parseMilliseconds(stdout []byte) (float64, error) {
	text := bytes.TrimSpace(stdout)
	milliseconds, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !decimalPattern.Match(text) || milliseconds > api.MaxLatencyMS {
		return 0, fmt.Errorf("latency_command must print one number of milliseconds, from 0 to %d, but printed %d bytes that are not", api.MaxLatencyMS, len(stdout))
	}
	return milliseconds, nil
}
