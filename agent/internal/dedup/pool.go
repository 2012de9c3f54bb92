// Package dedup keeps one copy of each large value that many instances have in
// common, such as a node's env or the command of a component with replicas.
//
// In memory the instances share such a value through the same map or slice. JSON
// would repeat it for each of them, so before a record or a node's assignments
// are encoded, the large values are taken out and replaced by their hashes.
// Values must never be changed in place.
package dedup

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"sync"
	"unsafe"
)

// Threshold is the size in bytes above which a value is kept only once. Smaller
// ones stay where they are, so most records need no references at all.
const Threshold = 1 << 10

// Visit is given a pointer to a field that may be large, and a path that tells it
// from the other fields of its record. The field is a string, a []string or a
// map[string]string.
type Visit func(path string, field any)

// Fields visits those of one record, which may change them.
type Fields func(Visit)

// refs has the hashes of the values that were taken out of a record, by path.
type refs = map[string]string

// Pool remembers large values, so that each is encoded, hashed and decoded only
// once. The zero value is ready, and it is safe for concurrent use.
type Pool struct {
	mu        sync.Mutex
	byHash    map[string]*value
	byAddress map[address]*value
	// recent has the addresses that were asked for since forget was last called.
	recent map[address]bool
}

type value struct {
	hash    string
	encoded json.RawMessage
	// decoded is not valid until the value has been put into a field.
	decoded reflect.Value
}

// address identifies a string, slice or map without reading it. The pointer keeps
// the memory from being used for another value.
type address struct {
	data   unsafe.Pointer
	length int
}

func addressOf(v reflect.Value) address { return address{v.UnsafePointer(), v.Len()} }

// IsLarge reports whether the value that field points to is above the Threshold.
// It reads no more of it than that.
func IsLarge(field any) bool {
	const punctuation = 4 // what JSON adds to each entry, roughly
	size := 0
	switch field := field.(type) {
	case *string:
		size = len(*field)
	case *[]string:
		for i := 0; i < len(*field) && size <= Threshold; i++ {
			size += len((*field)[i]) + punctuation
		}
	case *map[string]string:
		for name, text := range *field {
			size += len(name) + len(text) + punctuation
			if size > Threshold {
				break
			}
		}
	default:
		panic(fmt.Sprintf("dedup cannot measure a %T", field))
	}
	return size > Threshold
}

// pack empties the large fields. It returns where they were, and their values by hash.
func (p *Pool) pack(fields Fields) (refs, map[string]json.RawMessage) {
	var taken refs
	var values map[string]json.RawMessage
	fields(func(path string, field any) {
		if !IsLarge(field) {
			return
		}
		if taken == nil {
			taken, values = refs{}, map[string]json.RawMessage{}
		}
		content := reflect.ValueOf(field).Elem()
		v := p.find(content)
		taken[path], values[v.hash] = v.hash, v.encoded
		content.SetZero()
	})
	return taken, values
}

func (p *Pool) find(content reflect.Value) *value {
	p.mu.Lock()
	defer p.mu.Unlock()
	v := p.byAddress[addressOf(content)]
	if v == nil {
		encoded, _ := json.Marshal(content.Interface()) // strings always encode
		sum := sha256.Sum256(encoded)
		v = p.add(hex.EncodeToString(sum[:]), encoded)
		p.byAddress[addressOf(content)] = v
	}
	p.recent[addressOf(content)] = true
	return v
}

// add is called with the lock held.
func (p *Pool) add(hash string, encoded json.RawMessage) *value {
	if p.byHash == nil {
		p.byHash, p.byAddress, p.recent = map[string]*value{}, map[address]*value{}, map[address]bool{}
	}
	if p.byHash[hash] == nil {
		p.byHash[hash] = &value{hash: hash, encoded: encoded}
	}
	return p.byHash[hash]
}

// unpack fills the fields that pack emptied. Those with the same hash get the same map or slice.
func (p *Pool) unpack(fields Fields, taken refs, values map[string]json.RawMessage) error {
	if len(taken) == 0 {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var failure error
	fields(func(path string, field any) {
		hash, wasTaken := taken[path]
		if wasTaken && failure == nil {
			failure = p.fill(field, hash, values[hash])
		}
	})
	return failure
}

func (p *Pool) fill(field any, hash string, encoded json.RawMessage) error {
	if encoded == nil {
		return fmt.Errorf("the shared value %.64q is missing", hash)
	}
	v, content := p.add(hash, encoded), reflect.ValueOf(field).Elem()
	if !v.decoded.IsValid() || v.decoded.Type() != content.Type() {
		decoded := reflect.New(content.Type())
		err := json.Unmarshal(v.encoded, decoded.Interface())
		if err != nil {
			return fmt.Errorf("the shared value %.64q: %w", hash, err)
		}
		v.decoded = decoded.Elem()
	}
	content.Set(v.decoded)
	p.byAddress[addressOf(content)] = v
	return nil
}

// forget drops the values that are not to be kept. Of the others it drops the
// addresses of copies that are neither the pool's own nor recent, as those may be garbage.
func (p *Pool) forget(keep func(hash string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.byHash, func(hash string, _ *value) bool { return !keep(hash) })
	maps.DeleteFunc(p.byAddress, func(at address, v *value) bool {
		own := v.decoded.IsValid() && at == addressOf(v.decoded)
		return !keep(v.hash) || !own && !p.recent[at]
	})
	clear(p.recent)
}
