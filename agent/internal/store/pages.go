package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"go.etcd.io/bbolt"
)

// bbolt's file format. A page has a header, and then elements that point to its
// keys and values. A bucket has a header, and then its page if that is inline.
const (
	headerBytes  = 16
	elementBytes = 16
	branchPage   = 0x01
	leafPage     = 0x02
	bucketEntry  = 0x01
)

var errBadPage = errors.New("a page points outside itself")

// pageTree checks that pages stay in bounds and form a tree. bbolt assumes both,
// even in its own check, and otherwise dies in ways that cannot be recovered from.
type pageTree struct {
	file            io.ReaderAt
	pageSize, pages uint64
	seen            map[uint64]bool
}

func checkPages(file io.ReaderAt, tx *bbolt.Tx) error {
	pageSize := uint64(tx.DB().Info().PageSize)
	tree := pageTree{file, pageSize, uint64(tx.Size()) / pageSize, map[uint64]bool{}}
	// This also covers the list of free pages, which is not in the tree.
	for id := 2; id < int(tree.pages); id++ {
		page, err := tx.Page(id)
		if err != nil {
			return err
		}
		if page.Type == "free" {
			continue
		}
		if page.OverflowCount < 0 || page.OverflowCount >= int(tree.pages)-id {
			return fmt.Errorf("page %d runs past the end", id)
		}
		id += page.OverflowCount
	}
	return tree.visit(uint64(tx.Cursor().Bucket().Root()))
}

func (t pageTree) visit(id uint64) error {
	if id >= t.pages || t.seen[id] {
		return fmt.Errorf("page %d is past the end, or used twice", id)
	}
	t.seen[id] = true
	header := make([]byte, headerBytes)
	if _, err := t.file.ReadAt(header, int64(id*t.pageSize)); err != nil {
		return err
	}
	length := 1 + uint32At(header, 12)
	if id+length > t.pages {
		return fmt.Errorf("page %d runs past the end", id)
	}
	page := make([]byte, length*t.pageSize)
	if _, err := t.file.ReadAt(page, int64(id*t.pageSize)); err != nil {
		return err
	}
	return t.visitElements(page)
}

func (t pageTree) visitElements(page []byte) error {
	kind, count := binary.NativeEndian.Uint16(page[8:]), int(binary.NativeEndian.Uint16(page[10:]))
	if headerBytes+count*elementBytes > len(page) || (kind != leafPage && (kind != branchPage || count == 0)) {
		return errors.New("a page has a bad header")
	}
	visit := t.visitLeafElement
	if kind == branchPage {
		visit = t.visitBranchElement
	}
	for i := range count {
		if err := visit(page[headerBytes+i*elementBytes:]); err != nil {
			return err
		}
	}
	return nil
}

// visitBranchElement reads the key's offset and length, and a child page.
func (t pageTree) visitBranchElement(element []byte) error {
	if uint32At(element, 0)+uint32At(element, 4) > uint64(len(element)) {
		return errBadPage
	}
	return t.visit(binary.NativeEndian.Uint64(element[8:]))
}

// visitLeafElement reads flags, the key's offset and length, and the value's length.
func (t pageTree) visitLeafElement(element []byte) error {
	start := uint32At(element, 4) + uint32At(element, 8)
	end := start + uint32At(element, 12)
	if end > uint64(len(element)) {
		return errBadPage
	}
	if uint32At(element, 0)&bucketEntry == 0 {
		return nil
	}
	switch bucket := element[start:end]; {
	case len(bucket) >= headerBytes && binary.NativeEndian.Uint64(bucket) != 0:
		return t.visit(binary.NativeEndian.Uint64(bucket))
	case len(bucket) >= 2*headerBytes:
		return t.visitElements(bucket[headerBytes:])
	}
	return errBadPage
}

// uint32At widens, so that sums cannot overflow.
func uint32At(b []byte, offset int) uint64 { return uint64(binary.NativeEndian.Uint32(b[offset:])) }
