package api

import "strings"

// DescribeIsolationGaps joins those of a node into one clause, or returns "" if there are none.
func DescribeIsolationGaps(gaps []string) string {
	if len(gaps) == 0 {
		return ""
	}
	return Printable("components " + strings.Join(gaps, "; they "))
}
