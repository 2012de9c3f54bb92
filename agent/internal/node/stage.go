package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/client"
)

func (n *Node) fetch(ctx context.Context, r supervise.Record) supervise.Done {
	err := n.cache.fetch(ctx, r.Bundle)
	if err == nil {
		err = n.cache.fetch(ctx, r.Application.Files)
	}
	for _, p := range r.Slots.Needs {
		if err == nil {
			err = n.cache.fetch(ctx, p.Bundle)
		}
	}
	if err != nil {
		return filesFailure("could not fetch its files", err)
	}
	err = n.fetchSecrets(ctx, r.Assignment)
	if err != nil {
		return filesFailure("could not fetch its secrets", err)
	}
	return checkNewPorts(ctx, r)
}

// fetchChangedProfiles gets the files of an update that leaves an instance running, so that it can
// read them while the domain is away. If that fails, its next call tries again.
func (n *Node) fetchChangedProfiles(ctx context.Context, in *instance, hash string) {
	if hash != "" && hash != in.record().Application.Files {
		n.running.Go(func() { _ = n.cache.fetch(ctx, hash) })
	}
}

func (n *Node) stage(ctx context.Context, r supervise.Record) (done supervise.Done) {
	files, err := n.checkFiles(ctx, r.Assignment)
	if err != nil {
		return filesFailure("could not be staged", err)
	}
	shared := slices.ContainsFunc(n.workDirs.usersOf(r.Assignment), func(id string) bool {
		other, _ := n.recordOf(id)
		return other.Launched
	})
	dir, err := n.workDirs.install(r.Assignment, files, shared)
	if err != nil {
		done = filesFailure("could not be staged", err)
	} else if r.Adopt != nil {
		done = n.prepareAdoption(r)
	}
	done.WorkDir = dir
	return done
}

// filesFailure has an action tried again if it only lacked the domain.
func filesFailure(what string, err error) supervise.Done {
	if errors.Is(err, client.ErrUnreachable) {
		return later("", err)
	}
	return supervise.Failure(fmt.Errorf("%s: %w", what, err))
}

// restage makes a launch run what was planned, whatever has been done to the working
// directory or the cache since.
func (n *Node) restage(ctx context.Context, r supervise.Record) error {
	err := n.restoreFiles(ctx, r.Assignment)
	// A ComponentHost loads soft packages from its guests' folders when it starts.
	for _, guest := range n.guestsOf(r) {
		if err == nil && guest.Status.WorkDir != "" && !guest.Ending {
			err = n.restoreFiles(ctx, guest.Assignment)
		}
	}
	return err
}

func (n *Node) restoreFiles(ctx context.Context, a model.Assignment) error {
	files, err := n.checkFiles(ctx, a)
	if err != nil {
		return err
	}
	return n.workDirs.restore(a, files)
}

// handOverWorkDir gives the files of a directory that an instance has left back to the one that stays there.
func (n *Node) handOverWorkDir(ctx context.Context, left model.Assignment) error {
	users := n.workDirs.usersOf(left)
	if len(users) != 1 {
		return nil
	}
	stays, exists := n.recordOf(users[0])
	if !exists || stays.Ending || stays.Bundle == left.Bundle {
		return nil
	}
	files, err := n.checkFiles(ctx, stays.Assignment)
	if err != nil {
		return err
	}
	return n.workDirs.takeBack(stays.Assignment, files)
}

// checkFiles returns an instance's shipped files, once the cache has them as they were planned
// and its waveform can see them.
func (n *Node) checkFiles(ctx context.Context, a model.Assignment) ([]bundle.File, error) {
	err := n.cache.fetch(ctx, a.Bundle)
	if err != nil {
		return nil, err
	}
	// The links are made first. A new link counts as a change to a file, so the next check would otherwise read all files again.
	repairs := n.checker.repairs.Load()
	linkErr := n.visible.add(a)
	files, err := n.checker.check(ctx, a.Bundle, func(name string) error {
		n.Log.Warn("a shipped file was changed or removed in the cache, and is put back", "waveform", a.Waveform, "component", a.Component, "file", name)
		return n.workDirs.keepEdited(a, name)
	})
	// A repair replaces files that were linked, and it may have been made for another waveform.
	if err == nil && (n.checker.repairs.Load() != repairs || linkErr != nil) {
		err = n.visible.add(a)
	}
	return files, err
}
