package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"terraform-provider-rh/internal/api"
)

// crlfHeredoc matches the line that opens a heredoc in a file that was saved with CR LF.
var crlfHeredoc = regexp.MustCompile(`<<-?[\pL_][\pL\pN_-]*\r\n`)

// refuseCRLFHeredocs returns a problem for each of these strings, which hold a CR, if the
// configuration has a heredoc that was saved with such line ends. Terraform keeps them in the
// string, where a shell takes the CR for a part of the line's last word.
//
// The string alone does not tell that accident from a "\r\n" that was written on
// purpose, as for a modem. Only the configuration's files do.
func refuseCRLFHeredocs(strings api.Paths) []api.Problem {
	if len(strings) == 0 {
		return nil
	}
	place := findCRLFHeredoc()
	if place == "" {
		return nil
	}
	var problems []api.Problem
	for _, at := range strings {
		problems = append(problems, api.Problem{Path: at, Message: api.Printable(fmt.Sprintf(
			"The text has Windows line ends (CRLF), as does the heredoc at %s. A program would take each carriage return for a part of its line. "+
				`Save that file with LF line ends. In Git, the line "*.tf text eol=lf" in .gitattributes keeps it so.`, place))})
	}
	return problems
}

// findCRLFHeredoc returns the file and line of the first such heredoc, or "".
func findCRLFHeredoc() string {
	for _, dir := range moduleDirs() {
		entries, _ := os.ReadDir(dir) // Terraform has complained already of what cannot be read.
		for _, entry := range entries {
			if extension := filepath.Ext(entry.Name()); extension != ".tf" && extension != ".tofu" && extension != ".tfvars" {
				continue
			}
			file := filepath.Join(dir, entry.Name())
			content, _ := os.ReadFile(file)
			if match := crlfHeredoc.FindIndex(content); match != nil {
				return fmt.Sprintf("%s:%d", file, bytes.Count(content[:match[1]], []byte("\n")))
			}
		}
	}
	return ""
}

// moduleDirs lists the folders of the configuration. Terraform starts a provider in the root
// module's, and `terraform init` records the others.
func moduleDirs() []string {
	var manifest struct{ Modules []struct{ Dir string } }
	content, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"), "modules", "modules.json"))
	_ = json.Unmarshal(content, &manifest) // A configuration without modules has no such file.
	dirs := []string{"."}
	for _, module := range manifest.Modules {
		dirs = append(dirs, module.Dir)
	}
	return dirs
}
