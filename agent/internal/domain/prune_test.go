package domain

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/store/backup"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/token"
)

func bundleOf(content string) bundle.Manifest {
	return bundle.Manifest{Files: []bundle.File{{Name: "f", Hash: token.Fingerprint([]byte(content)), Size: int64(len(content))}}}
}

// upload sends a bundle of one file, and gives it to the component of a spec.
func (w *world) upload(content string, spec api.Spec) api.Proposal {
	m := bundleOf(content)
	_, err := w.d.AddBundle(m)
	require.NoError(w, err)
	require.NoError(w, w.d.AddFiles("", filestore.One(m.Files[0].Hash, strings.NewReader(content))))
	spec.Waveform.SourceHashes = map[string]string{"c": m.Hash()}
	return w.proposal(spec)
}

// survives reports whether a file is still there after space has been freed.
func (w *world) survives(content string) bool {
	w.d.FreeSpace()
	_, err := w.d.config.Files.Size(bundleOf(content).Files[0].Hash)
	return err == nil
}

func TestFreeingSpaceKeepsWhatRunsAndWhatARollbackNeeds(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.apply(w.upload("first", sized("w", 1)))
		w.apply(w.upload("second", sized("w", 1)))
		assert.False(w, w.survives("first"))

		await := w.begin(w.plan("run", w.upload("third", running(neverSettles, "w", 1))))
		time.Sleep(10 * time.Second)
		assert.True(w, w.survives("second"))
		assert.True(w, w.survives("third"))
		assert.Equal(w, []string{bundleOf("second").Hash()}, w.assignments("a").RollbackBundles)

		require.NotNil(w, await().Failure)
		assert.True(w, w.survives("second"))
		assert.False(w, w.survives("third"))
		assert.Empty(w, w.assignments("a").RollbackBundles)

		w.apply(w.destruction(api.KindWaveform, "w"))
		assert.False(w, w.survives("second"))
	})
}

func TestAnUploadIsKeptUntilEachApplyHasMadeItsChange(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		quick, slow := w.upload("shared", sized("quick", 1)), w.upload("shared", sized("slow", 1))
		w.apply(quick)
		w.apply(w.destruction(api.KindWaveform, "quick"))
		require.True(w, w.survives("shared"))

		next := open(w.T, w.d.config.Records, w.d.config.Files)
		next.FreeSpace()
		require.True(w, w.survives("shared"), "the next leader knows of the upload too")

		// The slow apply sends a file of its next bundle.
		content, sender := io.Pipe()
		w.tasks.Go(func() { assert.NoError(w, w.d.AddFiles("", filestore.One(token.Fingerprint(nil), content))) })
		time.Sleep(2 * core.UploadPatience)
		require.True(w, w.survives("shared"))
		require.NoError(w, sender.Close())
		w.apply(slow)
	})
}

func TestTheUploadOfAnApplyThatEndedIsFreed(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.upload("interrupted", sized("w", 1))
		unplaced := api.Change{Proposal: w.upload("refused", sized("w", 1)), Timeout: time.Minute}
		require.False(w, w.refused(unplaced).Retryable)
		assert.False(w, w.survives("refused"))
		assert.True(w, w.survives("interrupted"))
		time.Sleep(core.UploadPatience + time.Second)
		assert.False(w, w.survives("interrupted"))
	})
}

func TestTheLongestManifestIsStoredAndBackedUp(t *testing.T) {
	records, files := emptyStore(t)
	d := open(t, records, files)
	defer d.Close()
	folder := strings.Repeat(strings.Repeat("&", 254)+"/", 3) + strings.Repeat("&", 253) + "/"
	var longest bundle.Manifest
	for i := range api.MaxBundleFiles {
		longest.Files = append(longest.Files, bundle.File{Name: fmt.Sprintf("%s%05d", folder, i), Hash: token.Fingerprint(nil)})
	}
	require.Len(t, longest.Files[0].Name, 1024)
	_, err := d.AddBundle(longest)
	require.NoError(t, err)
	var stream bytes.Buffer
	require.NoError(t, d.Backup(&stream))

	records, files = emptyStore(t)
	_, err = backup.Restore("backup", &stream, records, files)
	require.NoError(t, err)
	restored := open(t, records, files)
	defer restored.Close()
	manifest, err := restored.bundles.Manifest(longest.Hash())
	require.NoError(t, err)
	assert.Len(t, manifest.Files, api.MaxBundleFiles)
}
