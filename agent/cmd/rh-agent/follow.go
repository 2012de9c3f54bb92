package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/client"
)

// follower carries a command that follows something through a time without contact.
type follower struct {
	cmd     *cobra.Command
	enabled bool
	// waiting is set from a failure until the next success.
	waiting bool
}

// recovers reports, after a pause, whether the call that gave err should be made again.
func (f *follower) recovers(err error) bool {
	if !f.enabled || !client.WorthRepeating(err) {
		return false
	}
	if !f.waiting {
		_, _ = fmt.Fprintln(f.cmd.ErrOrStderr(), "rh-agent: waiting:", err)
	}
	f.waiting = true
	select {
	case <-f.cmd.Context().Done():
		return false
	case <-time.After(500 * time.Millisecond):
		return true
	}
}

// outcome is err, unless the user has ended the command.
func (f *follower) outcome(err error) error {
	if f.cmd.Context().Err() != nil {
		return nil //nolint:nilerr // Ctrl-C is how one stops following
	}
	return err
}
