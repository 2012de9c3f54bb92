package etcdstore

import (
	"bytes"
	"context"
)

// Peek reads a small record without leading. It returns nil if there is none.
func (c *Cluster) Peek(ctx context.Context, table, key string) ([]byte, error) {
	answer, err := c.get(ctx, recordKey(table, key))
	if err != nil || len(answer.Kvs) == 0 {
		return nil, err
	}
	_, value, _ := bytes.Cut(answer.Kvs[0].Value, []byte("\n"))
	return value, nil
}
