package host

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// The kernel writes these four in octal.
var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// mountTypes returns the type of the topmost file system at each mount point.
func (m Machine) mountTypes() (map[string]string, error) {
	table, err := m.read("proc/self/mounts")
	types := map[string]string{}
	for line := range strings.Lines(table) {
		if fields := strings.Split(line, " "); len(fields) > 2 {
			types[mountEscapes.Replace(fields[1])] = fields[2]
		}
	}
	return types, err
}

// Mounts lists the mount points in order, with those that are mounted on first use.
func (m Machine) Mounts() ([]string, error) {
	types, err := m.mountTypes()
	return slices.Sorted(maps.Keys(types)), err
}

// MissingMount returns the first of wanted that is not mounted now, or "". One
// that is mounted on first use gets that use.
func (m Machine) MissingMount(wanted []string) (string, error) {
	if len(wanted) == 0 {
		return "", nil
	}
	types, err := m.mountTypes()
	for _, mount := range wanted {
		if types[filepath.Clean(mount)] == "autofs" {
			_, _ = os.Stat(m.path(mount) + "/.")
			types, err = m.mountTypes()
		}
	}
	maps.DeleteFunc(types, func(_, kind string) bool { return kind == "autofs" })
	return api.MissingMount(slices.Sorted(maps.Keys(types)), wanted), err
}
