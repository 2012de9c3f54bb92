package api

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// No suffix ends in another, so two classes share a variable only if they share a stem.
const (
	resourcePrefix = "RH_RESOURCE_"
	providerSuffix = "_PROVIDER"
	unitsSuffix    = "_UNITS"
	devicesSuffix  = "_DEVICES"
)

// Holding is what one component holds of its node's providers, in the order of
// class and then provider, and after that of radios. It is stored and hashed, so its JSON must not change.
type Holding []Grant

// Holdings is by part, for those that hold anything.
type Holdings map[string]Holding

// Grant is some units of one class from one provider, or else a Tuner.
type Grant struct {
	Class    string `json:"class,omitempty"`
	Provider string `json:"provider,omitempty"`
	Amount   int64  `json:"amount,omitempty"`
	Units    Units  `json:"units,omitempty"`
	// Devices has the paths of Units, each once.
	Devices []string `json:"devices,omitempty"`
	// These are set where Provider exists only while Slot is programmed with Accelerator.
	Slot        string `json:"slot,omitempty"`
	Accelerator string `json:"accelerator,omitempty"`

	Tuner *TunerGrant `json:"tuner,omitempty"`
}

// Units is a set of unit numbers, as rising ranges that do not touch.
type Units []UnitRange

// UnitRange is the units from First to Last, ends included.
type UnitRange struct {
	First, Last int64
}

// Count returns the number of units.
func (u Units) Count() int64 {
	var count int64
	for _, r := range u {
		count += r.Last - r.First + 1
	}
	return count
}

// String writes the set as the kernel writes CPUs, as in "0-3,8".
func (u Units) String() string {
	parts := make([]string, len(u))
	for i, r := range u {
		parts[i] = strconv.FormatInt(r.First, 10)
		if r.Last > r.First {
			parts[i] += "-" + strconv.FormatInt(r.Last, 10)
		}
	}
	return strings.Join(parts, ",")
}

// MarshalText writes what String does.
func (u Units) MarshalText() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalText reads that.
func (u *Units) UnmarshalText(text []byte) error {
	*u = nil
	for part := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == ',' }) {
		from, to, _ := strings.Cut(part, "-")
		first, firstErr := strconv.ParseInt(from, 10, 64)
		last, lastErr := strconv.ParseInt(cmp.Or(to, from), 10, 64)
		if firstErr != nil || lastErr != nil || last < first || last > MaxUnits*MaxAllocationRatio || len(*u) > 0 && first <= (*u)[len(*u)-1].Last+1 {
			return fmt.Errorf("%.80q is not a list of units such as 0-3,8", text)
		}
		*u = append(*u, UnitRange{first, last})
	}
	return nil
}

func (g Grant) String() string {
	return fmt.Sprintf("%d %s from %s [%s]", g.Amount, g.Class, g.Provider, g.Units)
}

func (h Holding) String() string {
	parts := make([]string, len(h))
	for i, grant := range h {
		parts[i] = grant.String()
	}
	return strings.Join(parts, ", ")
}

// Variables tell a component what it holds. Where a class spans providers,
// _PROVIDER and _UNITS have a line for each, since a name may hold any other
// separator. _DEVICES is one list with commas, and empty without device paths.
func (h Holding) Variables() map[string]string {
	variables := map[string]string{}
	add := func(name, separator, value string) {
		if variables[name] != "" && value != "" {
			variables[name] += separator
		}
		variables[name] += value
	}
	for _, grant := range h.Tuners() {
		grant.addVariables(variables)
	}
	for _, grant := range h.Resources() {
		stem := variableName(resourcePrefix, grant.Class)
		add(stem+providerSuffix, "\n", grant.Provider)
		add(stem+unitsSuffix, "\n", grant.Units.String())
		add(stem+devicesSuffix, ",", strings.Join(grant.Devices, ","))
	}
	return variables
}

// DevicePathsIn returns the sorted paths that the Variables of a holding have put among a component's variables.
func DevicePathsIn(variables map[string]string) (paths []string) {
	for name, value := range variables {
		if strings.HasPrefix(name, resourcePrefix) && strings.HasSuffix(name, devicesSuffix) && value != "" {
			paths = append(paths, strings.Split(value, ",")...)
		}
	}
	slices.Sort(paths)
	return paths
}
