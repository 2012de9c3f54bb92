package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

const parallelUploads = 8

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
	for _, hash := range missing.Hashes {
		group.Go(func() error {
			open := retryablehttp.ReaderFunc(func() (io.Reader, error) { return os.Open(source.Paths[hash]) })
			answer, err := c.send(ctx, http.MethodPut, "/v1/files/"+hash, open)
			if err != nil {
				return err
			}
			return answer.Close()
		})
	}
	return group.Wait()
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
