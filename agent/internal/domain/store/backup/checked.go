package backup

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
)

// checked is a reader that fails at its end unless what it gave has a SHA-256.
type checked struct {
	content    io.Reader
	name, want string
	sum        hash.Hash
	// failure tells a fault of the content from one of whoever read it.
	failure error
}

func newChecked(content io.Reader, name, want string) *checked {
	return &checked{content: content, name: name, want: want, sum: sha256.New()}
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.content.Read(p)
	c.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(c.sum.Sum(nil)) != c.want {
		err = fmt.Errorf("%s does not match its checksum", c.name)
	}
	if !errors.Is(err, io.EOF) {
		c.failure = err
	}
	return n, err
}
