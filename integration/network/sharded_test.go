package network

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"github.com/zarrfs/zarrfs/store/storetest"
)

const (
	shardCount   = 4
	subChunks    = 16 // in a shard
	subChunkSize = 64 << 10
	shardSize    = subChunks * subChunkSize
	// storedSize counts the indexes too.
	storedSize = shardCount * (shardSize + subChunks*16 + 4)
)

var shardedMetadata = fmt.Appendf(nil, `{"zarr_format": 3, "node_type": "array", "shape": [%d], "data_type": "uint8", "fill_value": 0,
	"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [%d]}}, "chunk_key_encoding": {"name": "default"},
	"codecs": [{"name": "sharding_indexed", "configuration": {"chunk_shape": [%d], "codecs": [{"name": "bytes"}],
		"index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "crc32c"}]}}]}`,
	shardCount*shardSize, shardSize, subChunkSize)

// shardedValues returns the values of one edition of the sharded array.
func shardedValues(edition byte) []byte { return storetest.Noise(edition, shardCount*shardSize) }

// encodeShard stores the sub-chunks in an order that follows from the layout. Only the right index finds
// them, and they have no checksum that would give a wrong one away.
func encodeShard(layout int, values []byte) []byte {
	shard := make([]byte, shardSize)
	var index []byte
	for i, slot := range rand.New(rand.NewPCG(uint64(layout), 0)).Perm(subChunks) {
		copy(shard[slot*subChunkSize:], values[i*subChunkSize:][:subChunkSize])
		index = binary.LittleEndian.AppendUint64(index, uint64(slot*subChunkSize))
		index = binary.LittleEndian.AppendUint64(index, subChunkSize)
	}
	return binary.LittleEndian.AppendUint32(slices.Concat(shard, index), crc32.Checksum(index, crc32.MakeTable(crc32.Castagnoli)))
}

// putSharded writes the array under a prefix, and returns its values.
func putSharded(put func(key string, data []byte), prefix string, edition byte) []byte {
	values := shardedValues(edition)
	for i := range shardCount {
		put(fmt.Sprint(prefix, "c/", i), encodeShard(int(edition), values[i*shardSize:]))
	}
	put(prefix+"zarr.json", shardedMetadata)
	return values
}
