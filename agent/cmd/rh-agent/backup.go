package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"terraform-provider-rh/agent/internal/daemon"
	"terraform-provider-rh/agent/internal/domain/store/backup"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the running domain to a file",
		Long: `The CA's key, the tokens and the secrets in the file are encrypted. A restore needs the domain's
key file, so keep a copy of that apart from the backups. Each env and property is in the clear.`,
		Args: cobra.ExactArgs(1),
	}
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		file, err := renameio.NewPendingFile(args[0], renameio.WithTempDir(filepath.Dir(args[0])), renameio.WithStaticPermissions(0o600))
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", args[0], cmp.Or(errors.Unwrap(err), err))
		}
		defer func() { _ = file.Cleanup() }()
		stream, err := c.Backup(cmd.Context())
		if err != nil {
			return err
		}
		defer stream.Close()
		// Only one that is whole takes the place of the last.
		summary, err := backup.Verify(args[0], io.TeeReader(stream, file))
		if err == nil {
			_, err = io.Copy(file, stream)
		}
		if err == nil {
			err = file.CloseAtomicallyReplace()
		}
		if err != nil {
			return err
		}
		key := "To restore it you need a copy of " + api.Printable(summary.KeyPlace) + "."
		if summary.KeyID == "" {
			key = "The domain is not encrypted yet, so guard the file as you do the operator token."
		}
		return out.say(summary, "Saved %d records and %d files to %s. %s", summary.Records, summary.Files, args[0], key)
	})
}

func restoreCommand() *cobra.Command {
	var dataDir, keyFile string
	var etcd daemon.Etcd
	cmd := &cobra.Command{
		Use:   "restore FILE (--data-dir DIR | --etcd URLS) [--key-file FILE]",
		Short: "Put a backup into an empty data directory or etcd",
		Long: `restore needs no running agent, and never overwrites a domain. Stop every agent that
holds the old one first: two domains would give the nodes different orders.`,
		Args: cobra.ExactArgs(1),
	}
	out := withJSON(cmd)
	cmd.Flags().StringVar(&dataDir, "data-dir", "", "`DIR` of the agent that is to hold the domain")
	cmd.Flags().StringVar(&keyFile, "key-file", "", "`FILE` with the key of the domain that was backed up (default domain.key in --data-dir)")
	etcdFlags(cmd, &etcd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if (dataDir == "") == (etcd.Endpoints == nil) {
			return errors.New("say where to restore to, with either --data-dir or --etcd")
		}
		summary, err := daemon.Restore(cmd.Context(), args[0], dataDir, keyFile, etcd)
		if err != nil {
			return err
		}
		tokens := "the built-in tokens as they were then"
		if len(summary.Tokens) > 0 {
			tokens += ", and these tokens: " + api.Printable(strings.Join(summary.Tokens, ", "))
		}
		return out.say(summary, "Restored %d records and %d files from %s. Start the agent with rh-agent serve.\n"+
			"The backup has %s.\nAny that was revoked or rotated since works again, unless the agent that holds the domain saw that. Check rh-agent token list.",
			summary.Records, summary.Files, summary.Created.Format(time.RFC3339), tokens)
	}
	return cmd
}
