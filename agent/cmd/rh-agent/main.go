// Command rh-agent runs waveforms on one machine, and may hold their domain.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// version is set by the build.
var version = "dev"

// errLogged is a failure that the log has told already.
var errLogged = errors.New("see the log")

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "rh-agent",
		Short:         "Run the waveforms that terraform-provider-rh places",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(serveCommand(), statusCommand(), metricsCommand(), flowsCommand(), eventsCommand(), channelsCommand(), logsCommand(), uiCommand(), getCommand(), setCommand(), restartCommand(),
		startCommand(), stopCommand(), logLevelCommand(), iorCommand(), tapCommand(), attachCommand(),
		inspectCommand(), discoverCommand(), backupCommand(), restoreCommand(), tokenCommand(), rotateCommand(), forgetCommand(), endUnmanagedCommand(),
		caCommand(), versionCommand())
	addCompletionCommand(root)
	arrangeHelp(root)
	explainMisuse(root)
	completeNoFiles(root)
	return root
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		if !errors.Is(err, errLogged) {
			fmt.Fprintln(os.Stderr, "rh-agent:", api.Printable(withAdvice(err).Error()))
		}
		os.Exit(1)
	}
}

// calling completes a command that calls a domain.
func calling(cmd *cobra.Command, run func(*cobra.Command, *client.Client, []string) error) *cobra.Command {
	var settings client.Settings
	cmd.Flags().StringVar(&settings.Endpoint, "endpoint", "", "`URLS` of any agents, with commas (default $RH_ENDPOINT, then https://"+client.DefaultAddress+")")
	cmd.Flags().StringVar(&settings.TokenFile, "token-file", "", "`FILE` with the token (default $RH_TOKEN or $RH_TOKEN_FILE, then "+client.DefaultTokenFile+")")
	cobra.CheckErr(cmd.MarkFlagFilename("token-file"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := client.FromSettings(settings)
		if err != nil {
			return err
		}
		return run(cmd, c, args)
	}
	return cmd
}
