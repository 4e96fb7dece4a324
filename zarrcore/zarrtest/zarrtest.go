// Package zarrtest writes Zarr v3 arrays for tests, element by element and with none of the reader's code.
package zarrtest

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"math"
	"path"
	"slices"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/internal/intmath"
)

const (
	// Fill is the fill value of every array, unless ZeroFill is set.
	Fill = 7
	// FirstValue is that of the first element, without the Salt.
	FirstValue = 100
)

// Array is an array of uint32 in which each element is made from its own row-major number.
type Array struct {
	Shape, Chunk []int64
	// SubChunks makes the chunks shards, nested if there are several shapes.
	SubChunks [][]int64
	// Order transposes the innermost chunks.
	Order                                         []int
	BigEndian, Gzip, Zstd, IndexAtStart, ZeroFill bool
	// ClipEdges stores the innermost chunks clipped to the array.
	ClipEdges bool
	// Absent, if set, leaves out the chunks, shards and sub-chunks that start at some points.
	Absent func(start []int64) bool
	// Salt is added to every value.
	Salt       uint32
	Dimensions []string
}

// Put writes an object to a store.
type Put = func(key string, data []byte)

// Points calls visit for each point of a shape, in row-major order.
func Points(shape []int64, visit func(point []int64)) {
	var walk func(point []int64)
	walk = func(point []int64) {
		if len(point) == len(shape) {
			visit(slices.Clone(point))
			return
		}
		for i := range shape[len(point)] {
			walk(append(point, i))
		}
	}
	walk(make([]int64, 0, len(shape)))
}

// At is what a reader must see at a point, which may lie past the end.
func (a Array) At(point []int64) uint32 {
	start := make([]int64, len(point))
	for _, shape := range a.levels() {
		for axis := range point {
			start[axis] += (point[axis] - start[axis]) / shape[axis] * shape[axis]
		}
		if a.absent(start) {
			return a.fill()
		}
	}
	return a.value(point, a.fill())
}

// Raw is all that a reader must see: row-major and little-endian.
func (a Array) Raw() []byte { return a.Box(make([]int64, len(a.Shape)), a.Shape) }

// Box is what a reader must see of a box, little-endian, with the axes in the given order or else row-major.
func (a Array) Box(origin, shape []int64, order ...int) []byte {
	value := a.At
	if a.Absent == nil { // This is the same, and quick enough for large arrays.
		value = func(point []int64) uint32 { return a.value(point, a.fill()) }
	}
	return serialize(origin, shape, order, binary.LittleEndian, value)
}

// serialize writes the values of a box. The order lists the axes, slowest first, and is completed with the others.
func serialize(origin, shape []int64, order []int, endian binary.AppendByteOrder, value func(point []int64) uint32) (data []byte) {
	point := slices.Clone(origin)
	var walk func(depth int)
	walk = func(depth int) {
		if depth == len(shape) {
			data = endian.AppendUint32(data, value(point))
			return
		}
		axis := depth
		if depth < len(order) {
			axis = order[depth]
		}
		for point[axis] = origin[axis]; point[axis] < origin[axis]+shape[axis]; point[axis]++ {
			walk(depth + 1)
		}
	}
	walk(0)
	return data
}

func (a Array) fill() uint32 {
	if a.ZeroFill {
		return 0
	}
	return Fill
}

func (a Array) levels() [][]int64 { return append([][]int64{a.Chunk}, a.SubChunks...) }

func (a Array) absent(start []int64) bool {
	for axis, index := range start {
		if index >= a.Shape[axis] {
			return true
		}
	}
	return a.Absent != nil && a.Absent(start)
}

func (a Array) value(point []int64, beyond uint32) uint32 {
	number := int64(0)
	for axis, index := range point {
		if index >= a.Shape[axis] {
			return beyond
		}
		number = number*a.Shape[axis] + index
	}
	return uint32(number) + FirstValue + a.Salt
}

// Write stores the metadata and the chunks under a folder.
func (a Array) Write(put Put, folder string) {
	put(path.Join(folder, "zarr.json"), a.Metadata())
	a.WriteChunks(put, folder)
}

// WriteChunks stores the chunks alone.
func (a Array) WriteChunks(put Put, folder string) {
	eachPart(make([]int64, len(a.Shape)), a.Shape, a.Chunk, func(position, start, _ []int64) {
		key := path.Join(folder, "c")
		for _, ordinal := range position {
			key = path.Join(key, strconv.FormatInt(ordinal, 10))
		}
		if !a.absent(start) {
			put(key, a.encode(start, a.Chunk, a.SubChunks))
		}
	})
}

// eachPart visits the parts of a box, with their shapes clipped to it.
func eachPart(origin, shape, part []int64, visit func(position, start, clipped []int64)) {
	counts := make([]int64, len(shape))
	for axis := range shape {
		counts[axis] = intmath.CeilDiv(shape[axis], part[axis])
	}
	Points(counts, func(position []int64) {
		start, clipped := slices.Clone(origin), slices.Clone(part)
		for axis, ordinal := range position {
			start[axis] += ordinal * part[axis]
			clipped[axis] = min(part[axis], shape[axis]-ordinal*part[axis])
		}
		visit(position, start, clipped)
	})
}

func (a Array) encode(origin, shape []int64, subChunks [][]int64) []byte {
	if len(subChunks) == 0 {
		return a.encodeChunk(origin, shape)
	}
	var parts [][]byte
	eachPart(origin, shape, subChunks[0], func(_, start, clipped []int64) {
		if parts = append(parts, nil); !a.absent(start) {
			parts[len(parts)-1] = a.encode(start, clipped, subChunks[1:])
		}
	})
	var index, body []byte
	base := 0
	if a.IndexAtStart {
		base = 16*len(parts) + 4
	}
	for _, part := range parts {
		offset, length := uint64(base+len(body)), uint64(len(part))
		if part == nil {
			offset, length = math.MaxUint64, math.MaxUint64
		}
		index = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(index, offset), length)
		body = append(body, part...)
	}
	index = binary.LittleEndian.AppendUint32(index, crc32.Checksum(index, crc32.MakeTable(crc32.Castagnoli)))
	if a.IndexAtStart {
		return append(index, body...)
	}
	return append(body, index...)
}

var zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)) // valid options
	return encoder
})

func (a Array) encodeChunk(origin, shape []int64) []byte {
	const staleOverhang = 0xdeadbeef
	stored := slices.Clone(shape)
	for axis := range stored {
		if a.ClipEdges {
			stored[axis] = min(shape[axis], a.Shape[axis]-origin[axis])
		}
	}
	var endian binary.AppendByteOrder = binary.LittleEndian
	if a.BigEndian {
		endian = binary.BigEndian
	}
	data := serialize(origin, stored, a.Order, endian, func(point []int64) uint32 { return a.value(point, staleOverhang) })
	if a.Gzip {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression) // none of these can fail on a buffer
		_, _ = w.Write(data)
		_ = w.Close()
		data = packed.Bytes()
	}
	if a.Zstd {
		data = zstdEncoder().EncodeAll(data, nil)
	}
	return data
}

type object = map[string]any

func named(name string, configuration object) object {
	return object{"name": name, "configuration": configuration}
}

// Metadata is the array's zarr.json.
func (a Array) Metadata() []byte {
	codecs := []object{named("bytes", object{"endian": map[bool]string{false: "little", true: "big"}[a.BigEndian]})}
	if a.Order != nil {
		codecs = slices.Insert(codecs, 0, named("transpose", object{"order": a.Order}))
	}
	if a.Gzip {
		codecs = append(codecs, named("gzip", object{"level": 0}))
	}
	if a.Zstd {
		codecs = append(codecs, named("zstd", object{"level": 1}))
	}
	for _, shape := range slices.Backward(a.SubChunks) {
		codecs = []object{named("sharding_indexed", object{
			"chunk_shape": shape, "codecs": codecs,
			"index_codecs":   []object{named("bytes", object{"endian": "little"}), {"name": "crc32c"}},
			"index_location": map[bool]string{false: "end", true: "start"}[a.IndexAtStart],
		})}
	}
	text, _ := json.Marshal(object{ //nolint:errchkjson // plain data
		"zarr_format": 3, "node_type": "array", "shape": a.Shape, "data_type": "uint32", "fill_value": a.fill(),
		"chunk_grid":         named("regular", object{"chunk_shape": a.Chunk}),
		"chunk_key_encoding": object{"name": "default"}, "codecs": codecs, "dimension_names": a.Dimensions,
	})
	return text
}

// Group is the zarr.json of a group without attributes.
func Group() []byte { return []byte(`{"zarr_format":3,"node_type":"group"}`) }
