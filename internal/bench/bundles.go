//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/wait"
)

const (
	filesPerFolder = 50
	largeFileBytes = 100 << 20

	// These scripts are the floors. They run in the folder that holds the source.
	hashScript = "find source -type f -exec sha256sum {} +"
	packScript = "tar cf source.tar source"
	// Nothing is removed before the end, since ext4 is slow to make files where it has just removed some.
	unpackScript = `tar xf source.tar -C "$(mktemp -d -p .)"`
)

// source is a folder of random files to ship, with the CPU times of the floors for it.
type source struct {
	dir                string
	hash, pack, unpack time.Duration
}

// newSource writes files whose sizes are spread evenly around a mean.
func newSource(ctx context.Context, parent string, files, meanBytes int) (s source, err error) {
	parent, err = os.MkdirTemp(parent, "bundle")
	s.dir = parent + "/source"
	for i := 0; i < files && err == nil; i++ {
		err = s.write(i, meanBytes*(2*i+1)/files+16)
	}
	for _, floor := range []struct {
		script string
		cpu    *time.Duration
	}{{hashScript, &s.hash}, {packScript, &s.pack}, {unpackScript, &s.unpack}} {
		measured, runErr := medianExpense(shell(ctx, parent, floor.script))
		*floor.cpu, err = measured.cpu, errors.Join(err, runErr)
	}
	unix.Sync()
	return s, err
}

func (s source) write(index, size int) error {
	path, content := fmt.Sprintf("%s/package%d/module%d.py", s.dir, index/filesPerFolder, index), make([]byte, size)
	_, _ = rand.Read(content) // It never fails.
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
}

// floor is what tar and sha256sum take to bring the files to some nodes.
func (s source) floor(nodes int) time.Duration {
	return s.pack + time.Duration(nodes)*(s.unpack+s.hash)
}

// scan reads the source as each plan does.
func (s source) scan() (bundle.Source, expense, error) {
	began, before := time.Now(), usedBy(unix.RUSAGE_SELF)
	scanned, err := new(bundle.Scanner).Scan(s.dir, nil)
	return scanned, expense{usedBy(unix.RUSAGE_SELF) - before, time.Since(began)}, err
}

// ship creates or updates a waveform with one replica on each of some nodes. It returns the cost from the upload until all run.
func (d *domain) ship(ctx context.Context, s source, name string, nodes int, ref *api.Ref) (expense, error) {
	scanned, _, err := s.scan()
	if err != nil {
		return expense{}, err
	}
	spec := replicated(name, api.StrategySpread, nodes)
	worker := spec.Components["worker"]
	worker.Source = &s.dir
	spec.Components["worker"], spec.SourceHashes = worker, map[string]string{"worker": scanned.ManifestHash}
	measured, err := expenseOf(func() error {
		err := d.Upload(ctx, scanned)
		if err == nil {
			*ref, err = d.rollOut(ctx, spec, *ref)
		}
		return err
	})
	if err != nil {
		return measured, err
	}
	return measured, d.checkShipped(ctx, name, nodes, scanned.Files[len(scanned.Files)-1])
}

// checkShipped fails unless a file can be read in a working directory on each of that many nodes.
func (d *domain) checkShipped(ctx context.Context, name string, nodes int, file bundle.File) error {
	metrics, err := d.Metrics(ctx, name, api.MetricsFilter{})
	reached := map[string]bool{}
	for _, c := range metrics.Components {
		_, statErr := os.Stat(c.WorkDir + "/" + file.Name)
		reached[c.Node], err = true, errors.Join(err, statErr)
	}
	if err == nil && len(reached) != nodes {
		err = fmt.Errorf("%s runs on %d nodes, and not on %d", name, len(reached), nodes)
	}
	return err
}

// benchBundles takes one agent through the life of a bundle of many small files.
func benchBundles(ctx context.Context, o options, out *report) error {
	var table growth
	for _, files := range []int{api.MaxBundleFiles / 10, api.MaxBundleFiles} {
		progress("a bundle of %d files", files)
		err := measureBundle(ctx, o, files, &table)
		if err != nil {
			return err
		}
	}
	table.report(out)
	for _, name := range []string{"create", "one-file update", "destroy"} {
		out.atMost(name+", times tar and sha256sum", 3, table.overFloor(name))
	}
	return nil
}

func measureBundle(ctx context.Context, o options, files int, table *growth) (err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	a := &agent{path: o.agent}
	s, err := newSource(ctx, dir, files, 4<<10)
	if err = errors.Join(err, a.start(ctx, dir)); err != nil {
		return err
	}
	d, ref := a.domain, api.Ref{}
	ship := func() (expense, error) { return d.ship(ctx, s, "bench", 1, &ref) }
	run := func(args ...string) func() (expense, error) {
		return func() (expense, error) {
			return expenseOf(func() error { return runQuietly(d.command(ctx, o.agent, args...)) })
		}
	}
	for _, step := range []struct {
		name    string
		floor   time.Duration
		measure func() (expense, error)
	}{
		{"hashing at a plan", s.hash, func() (expense, error) { _, measured, err := s.scan(); return measured, err }},
		{"hashing for a further waveform", s.hash, func() (expense, error) {
			wait.For(ctx, 2*time.Second) // A source that is newer than that is always read.
			_, _, err := s.scan()
			_, measured, againErr := s.scan()
			return measured, errors.Join(err, againErr)
		}},
		{"create", s.floor(1), ship},
		{"one-file update", s.floor(1), func() (expense, error) {
			if err := s.write(0, 100); err != nil {
				return expense{}, err
			}
			return ship()
		}},
		{"backup", s.pack + s.hash, run("backup", dir+"/backup")},
		{"restore", s.unpack + s.hash, run("restore", dir+"/backup", "--data-dir", dir+"/restored", "--key-file", dir+"/data/domain.key")},
		{"destroy", s.floor(1), func() (expense, error) { return expenseOf(func() error { return d.destroyAndPrune(ctx, ref) }) }},
	} {
		measured, err := step.measure()
		if err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		table.add(step.name, measured, step.floor)
	}
	return nil
}

// destroyAndPrune returns once the node has also emptied its cache.
func (d *domain) destroyAndPrune(ctx context.Context, ref api.Ref) error {
	_, err := d.Apply(ctx, api.Change{Proposal: api.Proposal{Kind: api.KindWaveform, Name: "bench", Prior: ref}, Timeout: patience})
	if err != nil {
		return err
	}
	return retry(ctx, func() error {
		folder, err := os.Open(d.dir + "/data/cache/files")
		if err != nil {
			return err
		}
		defer folder.Close()
		if left, _ := folder.Readdirnames(1); len(left) > 0 {
			return errors.New("the node's cache still holds files")
		}
		return nil
	})
}

// benchShipping sends a large file, and many small ones, to one node and to ten, from each kind of store.
func benchShipping(ctx context.Context, o options, out *report) (err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	large, largeErr := newSource(ctx, dir, 1, largeFileBytes)
	many, manyErr := newSource(ctx, dir, 3000, 4<<10)
	if err = errors.Join(largeErr, manyErr); err != nil {
		return err
	}
	var table growth
	for _, store := range []string{inBbolt, inEtcd} {
		for _, nodes := range []int{1, 10} {
			progress("shipping to %d nodes from %s", nodes, store)
			err = measureShipping(ctx, o, dir, store, nodes, map[string]source{"100 MiB": large, "3,000 files": many}, &table)
			endAll()
			if err != nil {
				return err
			}
		}
	}
	table.report(out)
	return nil
}

func measureShipping(ctx context.Context, o options, parent, store string, nodes int, sources map[string]source, table *growth) error {
	dir := fmt.Sprintf("%s/%s-%d", parent, store, nodes)
	err := errors.Join(os.Chmod(parent, 0o755), os.Mkdir(dir, 0o755))
	if err != nil {
		return err
	}
	flags, err := startStore(store, dir)
	if err != nil {
		return err
	}
	d, err := startDomain(ctx, dir, o.agent, flags...)
	for i := 0; i < nodes && err == nil; i++ {
		_, err = startNode(ctx, d, o.agent, i)
	}
	if err != nil {
		return err
	}
	for name, s := range api.Sorted(sources) {
		measured, err := d.ship(ctx, s, filepath.Base(filepath.Dir(s.dir)), nodes, &api.Ref{})
		if err != nil {
			return err
		}
		table.add(name+" from "+store, measured, s.floor(nodes))
	}
	return nil
}
