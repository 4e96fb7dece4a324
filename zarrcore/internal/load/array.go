package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unique"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/codec"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// ErrStale says that an array's type, grid or codecs changed after it was opened.
var ErrStale = errors.New("the array was redefined after it was opened")

const (
	// maxChunkBytes is the decoded size from which a chunk that must be decoded whole is refused.
	maxChunkBytes = 4 << 30
	// TypicalString is the guess at an element of a variable-length type, in bytes, until a chunk has been seen.
	TypicalString = 64
)

// Location says where an array is stored.
type Location struct {
	Store store.Store
	// Path is the array's folder in the store; "" is the root.
	Path string
	// MetadataKey is the key of the array's own metadata, if it has any.
	MetadataKey string
	// Fingerprint tells apart the metadata that the path has had.
	Fingerprint uint64
	// Look checks the metadata. Without it, every reply for a chunk is trusted.
	Look fresh.Look
	// Immutable says that the store never changes, so that nothing is revalidated.
	Immutable bool
	// Origin, which is comparable, is equal for stores that are snapshots of one whole. By default it is the Store.
	// Arrays of one Origin and Path whose chunks decode alike share cached chunks, each after a check in its own store.
	Origin any
}

// family is equal for the arrays in which a Key means the same.
type family struct {
	origin         any
	path, encoding string
	geometry       string
}

// reader is equal for the arrays that read one store under the same metadata.
type reader struct {
	store       store.Store
	path        string
	fingerprint uint64
}

// Array is an array in a store.
type Array struct {
	Meta   *meta.Array
	Source *fresh.Source
	Watch  *fresh.Watch
	Remote bool
	// Strides are row-major, in elements.
	Strides []int64

	loader   *Loader
	requests *sched.Queue
	location Location
	family   unique.Handle[family]

	whole      *codec.Chain      // of a stored object
	levels     []*codec.Sharding // that are read by range, outermost first
	chain      *codec.Chain      // of one chunk
	chunkShape []int64           // the largest
	blockShape []int64           // nil if chunks are fetched whole
	gzipped    bool              // the stored objects are gzip streams

	spelling     atomic.Pointer[meta.KeyEncoding] // nil while v2's separator is in doubt
	rewritten    atomic.Bool                      // a shard was replaced while it was being read
	replyBytes   atomic.Int64                     // about the size of the next reply for a chunk
	largestChunk atomic.Int64                     // of a variable-length type, decoded; zero until one was seen
}

// Open prepares an array, whose metadata was read at the given time, for loading. It makes no request.
func (l *Loader) Open(m *meta.Array, at Location, read time.Time, ttl time.Duration) (*Array, error) {
	a := &Array{
		Meta: m, Remote: at.Store.Remote(), Strides: strided.RowMajor(m.Shape, 1),
		loader: l, requests: l.local, location: at, whole: m.Codecs.WithProcessors(l.options.Processors),
	}
	if a.Remote {
		a.requests = l.remote
	}
	origin := cmp.Or[any](at.Origin, at.Store)
	a.family = unique.Make(family{origin, at.Path, m.Encoding, geometryOf(m, at.Fingerprint)})
	a.Source = &fresh.Source{
		Store: at.Store, Origin: origin, Reader: unique.Make(reader{at.Store, at.Path, at.Fingerprint}), TTL: ttl, Immutable: at.Immutable,
	}
	a.Watch = fresh.NewWatch(a.Source, at.Look, read)
	if names := m.Codecs.Names(); len(names) > 0 {
		a.gzipped = strings.HasSuffix(names[len(names)-1], "gzip")
	}
	if _, doubtful := m.Keys.Alternative(); !doubtful {
		a.spelling.Store(&m.Keys)
	}
	if err := a.cutIntoUnits(); err != nil {
		return nil, err
	}
	a.replyBytes.Store(a.UnitBytes())
	return a, nil
}

// geometryOf is what the numbers in a Key depend on, besides the encoding. The first axis may grow without changing them.
func geometryOf(m *meta.Array, fingerprint uint64) string {
	if slices.ContainsFunc(m.Grid, func(axis grid.Axis) bool { return !axis.Uniform() }) {
		return fmt.Sprint(fingerprint)
	}
	return fmt.Sprint(m.Shape[min(1, len(m.Shape)):], m.Grid.MaxEdges(m.Shape))
}

func (a *Array) cutIntoUnits() error {
	a.chain = a.whole
	for _, edge := range a.Meta.Grid.MaxEdges(a.Meta.Shape) {
		a.chunkShape = append(a.chunkShape, max(1, edge))
	}
	for level := a.chain.Sharding(); level != nil && level.Ranged; level = a.chain.Sharding() {
		if _, err := level.Geometry(a.chunkShape).Entries(); err != nil {
			return err
		}
		a.levels, a.chain = append(a.levels, level), level.Inner
		for axis, edge := range level.SubShape {
			a.chunkShape[axis] = min(a.chunkShape[axis], edge)
		}
	}
	bytes, ok := strided.Elements(append(slices.Clone(a.chunkShape), int64(a.Meta.Type.Size)))
	if ok {
		a.blockShape = a.chooseBlockShape(bytes)
	}
	if !ok || bytes >= maxChunkBytes && a.blockShape == nil {
		return fmt.Errorf("a chunk of %v passes the limit of 4 GiB for one that is decoded whole; rechunk the array", a.chunkShape)
	}
	return nil
}

// chooseBlockShape splits a large uncompressed chunk into contiguous runs of its stored bytes.
func (a *Array) chooseBlockShape(chunkBytes int64) []int64 {
	o := &a.loader.options
	blockBytes := o.LocalBlockBytes
	if a.Remote || len(a.levels) > 0 {
		blockBytes = o.RemoteBlockBytes
	}
	order, plain := a.chain.Plain()
	if !plain || len(order) == 0 || chunkBytes <= 2*blockBytes || o.PadShortChunks && chunkBytes < maxChunkBytes {
		return nil
	}
	shape := make([]int64, len(order))
	room := blockBytes / int64(a.Meta.Type.Size)
	for _, axis := range slices.Backward(order) {
		edge := a.chunkShape[axis]
		shape[axis] = grid.EvenEdge(edge, max(1, room))
		room /= edge
	}
	return shape
}

// UnitShape is the shape of the largest unit, before any bands are cut.
func (a *Array) UnitShape() []int64 {
	if a.blockShape != nil {
		return a.blockShape
	}
	return a.chunkShape
}

// UnitBytes is the memory that such a unit takes. For strings it is the most that has been seen.
func (a *Array) UnitBytes() int64 { return max(a.decodedBytes(a.UnitShape()), a.largestChunk.Load()) }

// LoadBytes is about the memory that loading such a unit takes.
func (a *Array) LoadBytes() int64 {
	return a.replyBytes.Load() + a.UnitBytes() + a.chain.Scratch(a.UnitBytes())
}

// RequestUnits is the number of units that one request can bring.
func (a *Array) RequestUnits() int64 {
	if len(a.levels) == 0 {
		return 1
	}
	return max(1, a.loader.options.RemoteRangeBytes/a.UnitBytes())
}

// decodedBytes is the memory that a box takes once decoded; for variable-length types, a guess.
func (a *Array) decodedBytes(shape []int64) int64 {
	if a.Meta.Type.Variable() {
		return grid.Product(shape) * TypicalString
	}
	return grid.Product(shape) * int64(a.Meta.Type.Size)
}

// storedLimit is more than any codecs make of a chunk, so that a stray huge object is never read.
func (a *Array) storedLimit(shape []int64) int64 {
	if a.Meta.Type.Variable() || a.chain.Sharding() != nil {
		return 2 * maxChunkBytes
	}
	return 16*a.decodedBytes(shape) + 1<<20
}
