package exec

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"terraform-provider-rh/internal/api"
)

// ValgrindVariable puts every component under valgrind if it is set at all, as
// in REDHAWK. Unless it is empty, it names the program.
const ValgrindVariable = "VALGRIND"

// FindValgrind returns the absolute path of valgrind.
func FindValgrind() (string, error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv(ValgrindVariable), "valgrind"))
	if err != nil {
		return "", fmt.Errorf("cannot find valgrind: %w", err)
	}
	return filepath.Abs(program)
}

// ValgrindFor returns the program to run a component under, or "".
func ValgrindFor(setup api.Setup) (string, error) {
	_, always := os.LookupEnv(ValgrindVariable)
	if !api.Value(setup.Valgrind, always) {
		return "", nil
	}
	return FindValgrind()
}
