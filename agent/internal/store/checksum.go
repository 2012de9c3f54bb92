package store

import (
	"encoding/binary"
	"hash/crc32"

	"go.etcd.io/bbolt"
)

// bbolt has no checksum over its data, so the store keeps one. It is the sum of
// those of all records, which a commit can update without reading the others.
const checksumKey = "checksum"

func checksumOf(table, key string, value []byte) uint32 {
	if value == nil || table == MetaTable {
		return 0
	}
	return crc32.Update(crc32.ChecksumIEEE([]byte(table+"/"+key)), crc32.IEEETable, value)
}

func computeChecksum(tx *bbolt.Tx) (sum uint32) {
	_ = walk(tx, func(table, key string, value []byte) error {
		sum += checksumOf(table, key, value)
		return nil
	})
	return sum
}

// storedChecksum reports false for a file that has none yet.
func storedChecksum(tx *bbolt.Tx) (uint32, bool) {
	stored := metaValue(tx, checksumKey)
	if len(stored) != crc32.Size {
		return 0, false
	}
	return binary.BigEndian.Uint32(stored), true
}

func storeChecksum(tx *bbolt.Tx, sum uint32) error {
	return tx.Bucket([]byte(MetaTable)).Put([]byte(checksumKey), binary.BigEndian.AppendUint32(nil, sum))
}

func metaValue(tx *bbolt.Tx, key string) []byte {
	if meta := tx.Bucket([]byte(MetaTable)); meta != nil {
		return meta.Get([]byte(key))
	}
	return nil
}
