package main

import (
	"runtime"

	"github.com/spf13/cobra"
)

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version, and what it was built with and for", Args: cobra.NoArgs}
	out, platform := withJSON(cmd), runtime.GOOS+"/"+runtime.GOARCH
	cmd.RunE = func(*cobra.Command, []string) error {
		return out.say(map[string]string{"version": version, "go": runtime.Version(), "platform": platform},
			"rh-agent version %s (%s, %s)", version, runtime.Version(), platform)
	}
	return cmd
}
