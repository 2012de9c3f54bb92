package node

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/token"
)

const shippedProgram = "#!/bin/sh\necho planned >> runs; exec sleep 3600\n"

// runShipped runs bin/run from a bundle, and returns its working directory and the bundle's folder.
func (a *alone) runShipped() (workDir, cached string) {
	hash := token.Fingerprint([]byte(shippedProgram))
	manifest := bundle.Manifest{Files: []bundle.File{{Name: "bin/run", Hash: hash, Size: int64(len(shippedProgram))}}}
	a.apply(a.ctx, nodeapi.Assignments{Instances: []model.Assignment{{
		ID: rand.Text(), Waveform: "w", Component: "c", Goal: model.GoalRun, Bundle: a.addBundle(manifest), Command: []string{"bin/run"},
		Policy: model.Policy{Restart: api.RestartOnFailure, SettleTime: time.Nanosecond, StopTimeout: time.Minute},
	}}})
	workDir = filepath.Join(a.Dir, "work", "w", "c")
	a.awaitRuns(workDir, "planned\n")
	return workDir, filepath.Join(a.cache.bundles, manifest.Hash())
}

func (a *alone) addBundle(manifest bundle.Manifest) string {
	missing := a.cache.files.Missing(manifest)
	require.NoError(a, a.cache.assemble(manifest.Hash(), manifest, func(put filestore.Sink) error {
		if len(missing) == 0 {
			return nil
		}
		return put(missing[0].Hash, strings.NewReader(shippedProgram))
	}))
	return manifest.Hash()
}

func (a *alone) awaitRuns(workDir, want string) {
	a.Helper()
	var runs []byte
	a.await(func() bool {
		runs, _ = os.ReadFile(filepath.Join(workDir, "runs"))
		return strings.Count(string(runs), "\n") >= strings.Count(want, "\n")
	})
	assert.Equal(a, want, string(runs))
}

func (a *alone) crash() {
	require.NoError(a, syscall.Kill(a.awaitState("c", api.StateRunning).PID, syscall.SIGKILL))
}

func writeProgram(t *testing.T, path string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(shippedProgram, "planned", "swapped", 1)), 0o755))
}

func TestARestartRunsWhatWasShippedAndKeepsWhatWasWritten(t *testing.T) {
	for name, test := range map[string]struct {
		remove, write, link, kept string
	}{
		"a removed link":         {remove: "bin/run"},
		"a removed folder":       {remove: "bin"},
		"a file for the link":    {remove: "bin/run", write: "bin/run", kept: "bin/run.kept-1"},
		"a folder for the link":  {remove: "bin/run", write: "bin/run/own", kept: "bin/run.kept-1/own"},
		"a file for the folder":  {remove: "bin", write: "bin", kept: "bin.kept-1"},
		"a link for the folder":  {remove: "bin", write: "own/run", link: "own", kept: "bin.kept-1/run"},
		"a file beside the link": {write: "bin/recording", kept: "bin/recording"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newRefused(t)
			dir, _ := a.runShipped()
			if test.remove != "" {
				require.NoError(t, os.RemoveAll(filepath.Join(dir, test.remove)))
			}
			if test.write != "" {
				writeProgram(t, filepath.Join(dir, test.write))
			}
			if test.link != "" {
				require.NoError(t, os.Symlink(test.link, filepath.Join(dir, test.remove)))
			}
			a.crash()
			a.awaitRuns(dir, "planned\nplanned\n")
			if test.kept != "" {
				assert.FileExists(t, filepath.Join(dir, test.kept))
			}
		})
	}
}

func TestAWholeCacheIsCheckedWithoutTheDomain(t *testing.T) {
	a := newRefused(t)
	dir, cached := a.runShipped()
	writeProgram(t, filepath.Join(cached, "bin", "__pycache__", "added"))
	require.NoError(t, os.Chmod(filepath.Join(dir, "bin", "run"), 0o444))
	a.stop()
	a.boot("first")
	a.crash()
	a.awaitRuns(dir, "planned\nplanned\n")
	assert.NoDirExists(t, filepath.Join(dir, "bin", "__pycache__"))
}

func TestAWaveformSeesARepairThatAnotherHasMadeMeanwhile(t *testing.T) {
	a := newRefused(t)
	_, cached := a.runShipped()
	second := model.Assignment{Waveform: "second", Component: "c", Bundle: filepath.Base(cached)}
	program, visible := filepath.Join(cached, "bin", "run"), filepath.Join(a.visible.of("second"), second.Bundle, "bin", "run")
	swapped := filepath.Join(a.Dir, "swapped")
	writeProgram(t, swapped)
	require.NoError(t, errors.Join(os.Remove(program), os.Link(swapped, program)))

	// The second waveform links the damaged file, and then waits for the check of the first.
	b, checked := a.checker.bundle(second.Bundle), make(chan error)
	b.mu.Lock()
	go func() {
		_, err := a.checkFiles(a.ctx, second)
		checked <- err
	}()
	a.await(func() bool { _, err := os.Stat(visible); return err == nil })
	err := a.checker.repair(a.ctx, b, b.manifest.Files, func(string) error { return nil })
	b.mu.Unlock()
	require.NoError(t, errors.Join(err, <-checked))

	content, err := os.ReadFile(visible)
	require.NoError(t, err)
	assert.Equal(t, shippedProgram, string(content))
}
