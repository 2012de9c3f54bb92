package server

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"net/http"

	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

const (
	// maxArchiveBytes allows the largest bundle the headers and padding of a tar archive.
	maxArchiveBytes = api.MaxBundleBytes + api.MaxBundleFiles*(4<<10)
	// transferBufferBytes spares small files a frame of HTTP/2 each.
	transferBufferBytes = 256 << 10
)

func (h *handlers) addBundle(r *http.Request, manifest bundle.Manifest) (api.Hashes, error) {
	return h.domain.AddBundleFor(userOf(r).Prefix, manifest)
}

func (h *handlers) addFile(r *http.Request) (nothing, error) {
	return nothing{}, withinLimit(r, api.MaxBundleBytes, func(body io.Reader) error {
		return h.domain.AddFiles(userOf(r).Prefix, filestore.One(r.PathValue("hash"), body))
	})
}

func (h *handlers) addFiles(r *http.Request) (nothing, error) {
	return nothing{}, withinLimit(r, maxArchiveBytes, func(body io.Reader) error {
		err := h.domain.AddFiles(userOf(r).Prefix, filesOf(tar.NewReader(bufio.NewReaderSize(body, transferBufferBytes))))
		if errors.Is(err, tar.ErrHeader) || errors.Is(err, tar.ErrFieldTooLong) || errors.Is(err, io.ErrUnexpectedEOF) {
			return api.Errorf(api.CodeInvalid, "the request is not a whole tar archive")
		}
		return err
	})
}

// filesOf is the source of an archive's files, each of which is named by its hash.
func filesOf(archive *tar.Reader) filestore.Source {
	return func(put filestore.Sink) error {
		var allowed bundle.Allowance
		for {
			entry, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = allowed.Take(entry.Size)
			}
			if err == nil {
				err = put(entry.Name, archive)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (h *handlers) manifest(r *http.Request) (bundle.Manifest, error) {
	return h.domain.Manifest(callerOf(r).node, r.PathValue("hash"))
}

func (h *handlers) download(w http.ResponseWriter, r *http.Request) {
	wanted, err := readJSON[api.Hashes](r, api.MaxRequestBytes)
	var write func(io.Writer) error
	if err == nil {
		write, err = h.domain.Download(callerOf(r).node, r.PathValue("hash"), wanted.Hashes)
	}
	if err != nil {
		h.fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	out := bufio.NewWriterSize(w, transferBufferBytes)
	if write(out) != nil || out.Flush() != nil {
		panic(http.ErrAbortHandler) // breaks the stream, so that the node asks again
	}
}
