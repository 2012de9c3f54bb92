package profile

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// newBuild fills in all that does not depend on the values of properties.
func newBuild(spd place, impl implementation, v variant) Build {
	b := Build{
		Implementation: api.Implementation{ID: impl.id, OS: v.os, Processors: v.processors},
		Code:           api.Code{EntryPoint: impl.entryPoint.name, Shared: impl.codeType == "SharedLibrary"},
		Files:          outermost(append([]place{spd, impl.code, impl.entryPoint}, v.libraries...)),
	}
	switch {
	case impl.codeType != "Executable" && !b.Shared:
		b.Missing = fmt.Sprintf("code of the type %q cannot be run", impl.codeType)
	case b.EntryPoint == "":
		b.Missing = "it has no entrypoint"
	case impl.entryPoint.info == nil:
		b.Missing = notInstalled(impl.entryPoint)
	case impl.entryPoint.info.IsDir():
		b.Missing = fmt.Sprintf("its entrypoint /%s is a folder", b.EntryPoint)
	}
	b.Missing = cmp.Or(b.Missing, v.missing)
	for _, library := range v.libraries {
		if b.Paths == nil {
			b.Paths = map[string][]string{}
		}
		b.Libraries = append(b.Libraries, library.name)
		entry, variables := searchPath(library)
		for _, variable := range variables {
			if !slices.Contains(b.Paths[variable], entry) {
				b.Paths[variable] = slices.Insert(b.Paths[variable], 0, entry)
			}
		}
	}
	return b
}

// outermost leaves out what is shipped anyway, as part of a folder.
func outermost(places []place) map[string]string {
	files := map[string]string{}
	for _, p := range places {
		holds := func(folder place) bool { return strings.HasPrefix(p.name, folder.name+"/") }
		if p.name != "" && !slices.ContainsFunc(places, holds) {
			files[p.name] = p.disk
		}
	}
	return files
}

// searchPath says what makes a soft package's code findable, and in which variables.
func searchPath(library place) (entry string, variables []string) {
	parent, extension := path.Dir(library.name), path.Ext(library.name)
	switch {
	case extension == ".jar":
		return library.name, []string{"CLASSPATH"}
	case extension == ".py" || extension == ".pyc" || isPythonPackage(library.disk):
		return parent, []string{"PYTHONPATH"}
	case isELF(library):
		return parent, []string{"LD_LIBRARY_PATH"}
	}
	return library.name, []string{"LD_LIBRARY_PATH", "OCTAVE_PATH"}
}

func isPythonPackage(folder string) bool {
	return slices.ContainsFunc([]string{"__init__.py", "__init__.pyc"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

func isELF(file place) bool {
	if file.info == nil || !file.info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(file.disk)
	if err != nil {
		return false
	}
	defer f.Close()
	var magic [4]byte
	_, err = io.ReadFull(f, magic[:])
	return err == nil && string(magic[:]) == "\x7fELF"
}
