package diskcache

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"github.com/zarrfs/zarrfs/internal/intmath"
)

// An entry's file holds its bytes, then a CRC-32C of each block of them, so that a part of a large
// entry can be verified without reading the rest.
const (
	blockSize    = 16 << 10
	checksumSize = 4
	// touchInterval is how stale an entry's time of last use may be.
	touchInterval = time.Second
)

var errDamaged = errors.New("the entry is damaged")

func checksum(seed uint32, data []byte) uint32 {
	return crc32.Update(seed, crc32.MakeTable(crc32.Castagnoli), data)
}

func blocksIn(length int64) int64 { return intmath.CeilDiv(length, blockSize) }

func entrySize(length int64) int64 { return length + blocksIn(length)*checksumSize }

// writeEntry needs no fsync: what a crash leaves fails its checksums.
func writeEntry(path string, seed uint32, data []byte) error {
	length := int64(len(data))
	sums := make([]byte, 0, blocksIn(length)*checksumSize)
	for block := range blocksIn(length) {
		sum := checksum(seed+uint32(block), data[block*blockSize:min((block+1)*blockSize, length)])
		sums = binary.LittleEndian.AppendUint32(sums, sum)
	}
	file, err := os.CreateTemp(filepath.Dir(path), "partial")
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		_, err = file.Write(sums)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		_ = os.Remove(filepath.Dir(path)) // if it is empty
	}
	return err
}

// readEntry fills dst from an offset in an entry of this length, and marks the entry as used.
func readEntry(path string, seed uint32, length int64, dst []byte, offset int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	end := offset + int64(len(dst))
	first, count := offset/blockSize, blocksIn(end)-offset/blockSize
	before := make([]byte, offset-first*blockSize)
	after := make([]byte, min(blocksIn(end)*blockSize, length)-end)
	sums := make([]byte, count*checksumSize)
	for _, part := range [...]struct {
		dst []byte
		at  int64
	}{{before, first * blockSize}, {dst, offset}, {after, end}, {sums, length + first*checksumSize}} {
		if _, err := file.ReadAt(part.dst, part.at); err != nil {
			return err
		}
	}
	for i := range count {
		block := first + i
		sum := seed + uint32(block)
		if i == 0 {
			sum = checksum(sum, before)
		}
		sum = checksum(sum, dst[max(block*blockSize, offset)-offset:min((block+1)*blockSize, end)-offset])
		if i == count-1 {
			sum = checksum(sum, after)
		}
		if sum != binary.LittleEndian.Uint32(sums[i*checksumSize:]) {
			return errDamaged
		}
	}
	if info, err := file.Stat(); err == nil && time.Since(info.ModTime()) > touchInterval {
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
	return nil
}
