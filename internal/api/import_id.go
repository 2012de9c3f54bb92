package api

import (
	"slices"
	"strconv"
	"strings"
)

// ImportForms says in words what can be imported as a waveform.
const ImportForms = "the name of a waveform, pid/NODE/PID[,PID...], redhawk/APPLICATION or redhawk/DOMAIN/APPLICATION"

// DeviceImportForms is ImportForms for a device.
const DeviceImportForms = "the name of a device, or for those of a live DeviceManager redhawk/LABEL or redhawk/DOMAIN/LABEL"

// ImportAgainAdvice ends the refusal of processes that have changed since their import.
const ImportAgainAdvice = "Import what runs now. If the waveform is in the state already, first remove it with terraform state rm, which ends nothing."

// ImportID names processes that no agent has started: PIDs on a Node, or an
// Application of any REDHAWK domain or of one.
type ImportID struct {
	Node                string
	PIDs                []int
	Domain, Application string
	// Forgotten, in place of all that, is a waveform that the domain has lost its record of.
	Forgotten string
}

// IsImportID tells an ImportID from a name, which has no slash.
func IsImportID(text string) bool { return strings.Contains(text, "/") }

// ParseImportID reads what String writes.
func ParseImportID(text string) (ImportID, error) {
	kind, rest, _ := strings.Cut(text, "/")
	first, second, both := strings.Cut(rest, "/")
	switch {
	case kind == "pid" && ValidName(first):
		pids, err := parsePIDs(second)
		return ImportID{Node: first, PIDs: pids}, err
	case kind == "forgotten" && ValidName(rest):
		return ImportID{Forgotten: rest}, nil
	case kind == "redhawk" && first != "" && !both:
		return ImportID{Application: first}, nil
	case kind == "redhawk" && first != "" && second != "":
		return ImportID{Domain: first, Application: second}, nil
	}
	return ImportID{}, Errorf(CodeInvalid, "%.200q is no import id. Use %s", text, ImportForms)
}

func parsePIDs(list string) ([]int, error) {
	var pids []int
	for word := range strings.SplitSeq(list, ",") {
		pid, err := strconv.ParseInt(strings.TrimSpace(word), 10, 32)
		switch {
		case err != nil || pid <= 0:
			return nil, Errorf(CodeInvalid, "%.80q is not a process id. Write pid/NODE/PID[,PID...]", word)
		case slices.Contains(pids, int(pid)):
			return nil, Errorf(CodeInvalid, "the import id lists pid %d twice", pid)
		case len(pids) == MaxComponents:
			return nil, Errorf(CodeInvalid, "the import id lists more than %d pids, the limit of a waveform", MaxComponents)
		}
		pids = append(pids, int(pid))
	}
	return pids, nil
}

func (id ImportID) String() string {
	switch {
	case id.Forgotten != "":
		return "forgotten/" + id.Forgotten
	case id.Domain != "":
		return "redhawk/" + id.Domain + "/" + id.Application
	case id.Application != "":
		return "redhawk/" + id.Application
	}
	words := make([]string, len(id.PIDs))
	for i, pid := range id.PIDs {
		words[i] = strconv.Itoa(pid)
	}
	return "pid/" + id.Node + "/" + strings.Join(words, ",")
}

// ImportBlock is what takes a resource of that name into a state.
func ImportBlock(kind Kind, name string) string {
	return "  import {\n    to = " + kind.TypeName() + "." + FreeName(map[string]bool{}, name) + "\n    id = \"" + name + "\"\n  }"
}
