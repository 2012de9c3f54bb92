package host

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/model"
)

// The kernel writes these four in octal.
var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

type mount struct{ id, point, kind string }

// mountTypes returns the type of the file system that each mount point leads to.
// The kernel also lists mounts that a later one above them has hidden.
func (m Machine) mountTypes() (map[string]string, error) {
	table, err := m.read("proc/self/mountinfo")
	children, listed := map[string]map[string]mount{}, map[string]bool{}
	for line := range strings.Lines(table) {
		fields := strings.Split(line, " ")
		if dash := slices.Index(fields, "-"); dash > 4 && dash+1 < len(fields) {
			id, parent := fields[0], fields[1]
			if id == parent {
				parent = ""
			}
			if children[parent] == nil {
				children[parent] = map[string]mount{}
			}
			point := mountEscapes.Replace(fields[4])
			children[parent][point], listed[id] = mount{id, point, fields[dash+1]}, true
		}
	}

	types := map[string]string{}
	var visit func(siblings map[string]mount)
	visit = func(siblings map[string]mount) {
		for point, mounted := range siblings {
			if !coveredBy(siblings, point) {
				types[point] = mounted.kind
				visit(children[mounted.id])
			}
		}
	}
	for parent, siblings := range children {
		if !listed[parent] {
			visit(siblings)
		}
	}
	return types, err
}

// coveredBy reports whether one of mounts is at a folder above point.
func coveredBy(mounts map[string]mount, point string) bool {
	for dir := point; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if mounts[dir].id != "" {
			return true
		}
	}
	return false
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
	return model.MissingMount(slices.Sorted(maps.Keys(types)), wanted), err
}
