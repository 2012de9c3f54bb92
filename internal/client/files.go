package client

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

const (
	parallelUploads = 4
	// archiveBytes is the size at which no more files join a request. It bounds what is sent again after a failure.
	archiveBytes = 64 << 20
)

// Upload sends the domain those files of source that it lacks.
func (c *Client) Upload(ctx context.Context, source bundle.Source) error {
	// Waveforms that share a source take turns, so that the domain needs room for it only once.
	turn, _ := c.uploads.LoadOrStore(source.Hash(), &sync.Mutex{})
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()

	missing, err := c.declare(ctx, source.Manifest)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	for _, hashes := range divide(missing.Hashes, source.Files) {
		group.Go(func() error { return c.uploadArchive(ctx, hashes, source.Paths) })
	}
	return group.Wait()
}

// divide says which of the files travel together.
func divide(hashes []string, files []bundle.File) (archives [][]string) {
	sizes := map[string]int64{}
	for _, f := range files {
		sizes[f.Hash] = f.Size
	}
	var room int64
	for _, hash := range hashes {
		if room <= 0 {
			archives, room = append(archives, nil), archiveBytes
		}
		last := len(archives) - 1
		archives[last], room = append(archives[last], hash), room-sizes[hash]
	}
	return archives
}

func (c *Client) uploadArchive(ctx context.Context, hashes []string, paths map[string]string) error {
	// A file that cannot be read ends the request, which would otherwise be taken for a broken link and repeated.
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	answer, err := c.send(ctx, http.MethodPost, "/v1/files", retryablehttp.ReaderFunc(func() (io.Reader, error) {
		body, w := io.Pipe()
		go func() {
			err := writeArchive(w, hashes, paths)
			if err != nil && !errors.Is(err, io.ErrClosedPipe) {
				abandon(err)
			}
			w.CloseWithError(err)
		}()
		return body, nil
	}))
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return answer.Close()
}

func writeArchive(w io.Writer, hashes []string, paths map[string]string) error {
	buffered := bufio.NewWriterSize(w, 256<<10)
	archive := tar.NewWriter(buffered)
	for _, hash := range hashes {
		err := addToArchive(archive, hash, paths[hash])
		if err != nil {
			return err
		}
	}
	return cmp.Or(archive.Close(), buffered.Flush())
}

func addToArchive(archive *tar.Writer, hash, path string) error {
	f, err := bundle.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	err = archive.WriteHeader(&tar.Header{Name: hash, Size: info.Size()})
	if err != nil {
		return err
	}
	size, err := bundle.Copy(archive, io.LimitReader(f, info.Size()))
	if err == nil && size < info.Size() {
		err = fmt.Errorf("%s changed while it was being sent", path)
	}
	return err
}

// declare returns the files that the domain lacks. It does not use call, because a
// manifest may be longer than other requests.
func (c *Client) declare(ctx context.Context, manifest bundle.Manifest) (api.Hashes, error) {
	answer, err := c.send(ctx, http.MethodPost, "/v1/bundles", manifest.Encode())
	if err != nil {
		return api.Hashes{}, err
	}
	return decode[api.Hashes](ctx, c, answer)
}

// Manifest returns a bundle that is assigned to this node.
func (c *Client) Manifest(ctx context.Context, hash string) (bundle.Manifest, error) {
	return Call[bundle.Manifest](ctx, c, http.MethodGet, "/v1/node/bundles/"+hash, nil)
}

// Download returns the content of those files of a bundle, one after another.
func (c *Client) Download(ctx context.Context, bundleHash string, files []string) (io.ReadCloser, error) {
	stream, err := c.stream(ctx, http.MethodPost, "/v1/node/bundles/"+bundleHash+"/download", api.Hashes{Hashes: files})
	if err != nil {
		return nil, err
	}
	return download{stream}, nil
}

// download marks a broken transfer, so that it is told from a full disk.
type download struct{ io.ReadCloser }

func (d download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return n, err
}
