package zarrcore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/codec"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// ErrStale says that an array's type, grid or codecs changed after it was opened.
var ErrStale = errors.New("the array was redefined after it was opened")

// maxChunkBytes is the decoded size from which a chunk that must be decoded whole is refused.
const maxChunkBytes = 4 << 30

// Location says where an array is stored.
type Location struct {
	Store store.Store
	// Path is the array's folder in the store; "" is the root.
	Path string
	// Fingerprint tells apart the metadata that the path has had. Arrays at equal locations share cached chunks.
	Fingerprint uint64
	// Confirm fails unless the store still holds metadata under which the chunks mean the same.
	Confirm func(context.Context) error
}

type place struct {
	store       store.Store
	path        string
	fingerprint uint64
}

type identity = unique.Handle[place]

// Stored is an array in a store. It cuts regions into tiles in up to three steps: into chunks (the
// innermost sub-chunks of shards that can be read by range), large uncompressed chunks into blocks
// that are fetched by range, and either into bands when a reader's chunks would not fit the memory.
type Stored struct {
	Meta *meta.Array

	engine   *Engine
	location Location
	identity identity
	remote   bool
	workers  *workers
	lifetime time.Duration

	strides    []int64           // row-major, in elements
	levels     []*codec.Sharding // outermost first
	chain      *codec.Chain      // of one chunk
	chunkShape []int64           // the largest
	gzipped    bool              // the stored objects are gzip streams
	blockShape []int64           // nil if chunks are fetched whole

	spelling  atomic.Pointer[meta.KeyEncoding] // nil while v2's separator is in doubt
	rewritten atomic.Bool                      // a shard was replaced while it was being read
	loaded    atomic.Int64                     // elements

	confirming sync.Mutex
	confirmed  atomic.Int64 // when Confirm last succeeded
}

// Open prepares an array, whose metadata was read at the given time, for reading. It makes no request.
func (e *Engine) Open(m *meta.Array, at Location, read time.Time) (*Stored, error) {
	s := &Stored{
		Meta: m, engine: e, location: at, identity: unique.Make(place{at.Store, at.Path, at.Fingerprint}),
		remote: at.Store.Remote(), workers: &e.local, strides: strided.RowMajor(m.Shape, 1), chain: m.Codecs,
	}
	if s.remote {
		s.workers = &e.remote
	}
	s.lifetime = e.Lifetime(s.remote)
	if names := m.Codecs.Names(); len(names) > 0 {
		s.gzipped = strings.HasSuffix(names[len(names)-1], "gzip")
	}
	s.Confirmed(read)
	if _, doubtful := m.Keys.Alternative(); !doubtful {
		s.spelling.Store(&m.Keys)
	}
	for axis, length := range m.Shape {
		s.chunkShape = append(s.chunkShape, max(1, m.Grid[axis].MaxEdge(length)))
	}
	for level := s.chain.Sharding(); level != nil && level.Ranged; level = s.chain.Sharding() {
		if _, err := level.Geometry(s.chunkShape).Entries(); err != nil {
			return nil, err
		}
		s.levels, s.chain = append(s.levels, level), level.Inner
		for axis, edge := range level.SubShape {
			s.chunkShape[axis] = min(s.chunkShape[axis], edge)
		}
	}
	bytes, ok := strided.Elements(append(slices.Clone(s.chunkShape), int64(m.Type.Size)))
	if ok {
		s.blockShape = s.chooseBlockShape(bytes)
	}
	if !ok || bytes >= maxChunkBytes && s.blockShape == nil {
		return nil, fmt.Errorf("a chunk of %v passes the limit of 4 GiB for one that is decoded whole; rechunk the array", s.chunkShape)
	}
	return s, nil
}

// chooseBlockShape splits a large uncompressed chunk into contiguous runs of its stored bytes.
func (s *Stored) chooseBlockShape(chunkBytes int64) []int64 {
	blockBytes := int64(256 << 10)
	if s.remote || len(s.levels) > 0 {
		// Requests are dear, or blocks could come from different versions of one sub-chunk.
		blockBytes = 8 << 20
	}
	order, plain := s.chain.Plain()
	if !plain || chunkBytes <= 2*blockBytes || s.engine.PadShortChunks && chunkBytes < maxChunkBytes {
		return nil
	}
	shape := make([]int64, len(order))
	room := blockBytes / int64(s.Meta.Type.Size)
	for _, axis := range slices.Backward(order) {
		edge := s.chunkShape[axis]
		shape[axis] = evenEdge(edge, max(1, room))
		room /= edge
	}
	return shape
}

// evenEdge is the thickness of the fewest equal parts, none thicker than limit, that cover an edge.
func evenEdge(edge, limit int64) int64 { return ceilDiv(edge, ceilDiv(edge, limit)) }

// Array returns the array to read from.
func (s *Stored) Array() *Array {
	cell := s.chunkShape
	if s.blockShape != nil {
		cell = s.blockShape
	}
	cost := grain{engine: s.engine, shape: cell, bytes: s.decodedBytes(cell), remote: s.remote}
	return &Array{Description: s.Meta.Description, source: s, grain: cost}
}

// typicalString is the guess at an element of a variable-length type, in bytes.
const typicalString = 64

// decodedBytes is the memory that a box takes once decoded; for variable-length types, a guess.
func (s *Stored) decodedBytes(shape []int64) int64 {
	if s.Meta.Type.Variable() {
		return product(shape) * typicalString
	}
	return product(shape) * int64(s.Meta.Type.Size)
}

// span is a run of indices along one axis.
type span struct{ start, edge int64 }

// part narrows a span to the part of it that holds an index, where it is cut every so many indices.
func (s span) part(index, edge int64) span {
	skip := (index - s.start) / edge * edge
	return span{s.start + skip, min(edge, s.edge-skip)}
}

// spanAt finds, along one axis, the stored object that holds an index (depth 0), or its sub-chunk at some depth.
func (s *Stored) spanAt(axis int, index int64, depth int) span {
	_, start, edge := s.Meta.Grid[axis].Find(index)
	found := span{start, edge}
	for _, level := range s.levels[:depth] {
		found = found.part(index, level.SubShape[axis])
	}
	return found
}

// boxAt is spanAt along every axis: a box at its declared shape.
func (s *Stored) boxAt(point []int64, depth int) Box {
	box := Box{Start: make([]int64, len(point)), Count: make([]int64, len(point))}
	for axis, index := range point {
		found := s.spanAt(axis, index, depth)
		box.Start[axis], box.Count[axis] = found.start, found.edge
	}
	return box
}

// ObjectBox is the box, at its declared shape, of the chunk or outermost shard at a position of the stored grid.
func (s *Stored) ObjectBox(position []int64) Box {
	point := make([]int64, len(position))
	for axis, ordinal := range position {
		point[axis], _ = s.Meta.Grid[axis].Span(ordinal)
	}
	return s.boxAt(point, 0)
}

// GridShape is the number of stored objects along each axis.
func (s *Stored) GridShape() []int64 {
	counts := make([]int64, len(s.Meta.Shape))
	for axis, length := range s.Meta.Shape {
		counts[axis] = s.Meta.Grid[axis].Count(length)
	}
	return counts
}

func (s *Stored) cover(b *Batch, r region) {
	p := piece{array: s, cuts: make([]cut, len(r.axes)), into: r.into, at: r.at, aim: r.aim}
	s.coverFrom(b, r.axes, &p, 0)
}

func (s *Stored) coverFrom(b *Batch, axes []regionAxis, p *piece, axis int) {
	if axis == len(axes) {
		b.request(p)
		return
	}
	along := axes[axis]
	for done := int64(0); along.count > 0 && !b.failed.Load(); {
		found := s.spanAt(axis, along.start, len(s.levels))
		if s.blockShape != nil {
			found = found.part(along.start, s.blockShape[axis])
		}
		if along.band > 0 {
			found = found.part(along.start, along.band)
		}
		end := found.start + min(found.edge, s.Meta.Shape[axis]-found.start)
		count := along.countBelow(end)
		p.cuts[axis] = cut{
			tileStart: found.start, tileEnd: end,
			skip: along.start - found.start, count: count, step: along.step,
			stride: along.stride, at: done * along.stride,
		}
		s.coverFrom(b, axes, p, axis+1)
		done += count
		along.start += count * along.step
		along.count -= count
	}
}
