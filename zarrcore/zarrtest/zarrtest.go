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
)

// Fill is the fill value of every array.
const Fill = 7

// Array is an array of uint32 in which each element is made from its own row-major number.
type Array struct {
	Shape, Chunk []int64
	// SubChunks makes the chunks shards, nested if there are several shapes.
	SubChunks [][]int64
	// Order transposes the innermost chunks.
	Order                         []int
	BigEndian, Gzip, IndexAtStart bool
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
			return Fill
		}
	}
	return a.value(point, Fill)
}

// Raw is all that a reader must see: row-major and little-endian.
func (a Array) Raw() (data []byte) {
	Points(a.Shape, func(point []int64) { data = binary.LittleEndian.AppendUint32(data, a.At(point)) })
	return data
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
	return uint32(number) + 100 + a.Salt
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
		counts[axis] = (shape[axis] + part[axis] - 1) / part[axis]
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

func (a Array) encodeChunk(origin, shape []int64) (data []byte) {
	const staleOverhang = 0xdeadbeef
	order, stored := a.Order, make([]int64, len(shape))
	for axis := len(order); axis < len(shape); axis++ {
		order = append(order, axis)
	}
	for i, axis := range order {
		if stored[i] = shape[axis]; a.ClipEdges {
			stored[i] = min(shape[axis], a.Shape[axis]-origin[axis])
		}
	}
	var endian binary.AppendByteOrder = binary.LittleEndian
	if a.BigEndian {
		endian = binary.BigEndian
	}
	Points(stored, func(at []int64) {
		point := slices.Clone(origin)
		for i, axis := range order {
			point[axis] += at[i]
		}
		data = endian.AppendUint32(data, a.value(point, staleOverhang))
	})
	if !a.Gzip {
		return data
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression) // none of these can fail on a buffer
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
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
	for _, shape := range slices.Backward(a.SubChunks) {
		codecs = []object{named("sharding_indexed", object{
			"chunk_shape": shape, "codecs": codecs,
			"index_codecs":   []object{named("bytes", object{"endian": "little"}), {"name": "crc32c"}},
			"index_location": map[bool]string{false: "end", true: "start"}[a.IndexAtStart],
		})}
	}
	text, _ := json.Marshal(object{ //nolint:errchkjson // plain data
		"zarr_format": 3, "node_type": "array", "shape": a.Shape, "data_type": "uint32", "fill_value": Fill,
		"chunk_grid":         named("regular", object{"chunk_shape": a.Chunk}),
		"chunk_key_encoding": object{"name": "default"}, "codecs": codecs, "dimension_names": a.Dimensions,
	})
	return text
}

// Group is the zarr.json of a group without attributes.
func Group() []byte { return []byte(`{"zarr_format":3,"node_type":"group"}`) }
