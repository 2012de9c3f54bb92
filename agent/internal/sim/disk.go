package sim

import (
	"errors"
	"maps"

	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

var errDisk = errors.New("input/output error")

// disk is the domain's store. It holds records by table and key.
type disk map[string]map[string][]byte

// Each implements state.Reader.
func (d disk) Each(table string, visit func(key string, value []byte) error) (err error) {
	for key, value := range api.Sorted(d[table]) {
		err = errors.Join(err, visit(key, value))
	}
	return err
}

func (d disk) commit(writes []store.Write) {
	for _, write := range writes {
		if d[write.Table] == nil {
			d[write.Table] = map[string][]byte{}
		}
		d[write.Table][write.Key] = write.Value
		if write.Value == nil {
			delete(d[write.Table], write.Key)
		}
	}
}

func (d disk) clone() disk {
	copied := disk{}
	for table, records := range d {
		copied[table] = maps.Clone(records)
	}
	return copied
}
