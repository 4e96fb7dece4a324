package codec

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/shard"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// maxDepth is how deep codecs may be nested in one another.
const maxDepth = 8

var errTooDeep = fmt.Errorf("it passes the limit of shards or other codecs nested %d deep", maxDepth)

// Sharding is what a reader needs to fetch and decode single sub-chunks of a shard.
type Sharding struct {
	// SubShape and Order are as in shard.Geometry: in logical axes, whatever transpositions enclose the shard.
	SubShape []int64
	Order    []int
	// Inner decodes one sub-chunk, given its logical shape, to the array's own type. It may be sharded again.
	Inner        *Chain
	IndexAtStart bool
	// Ranged says that sub-chunks can be read by range and decoded alone. If not, Decode takes the whole shard.
	Ranged bool

	index   *Chain
	wrapped byteStages
}

func newShards(config jsondoc.Object, in input) (serializer, error) {
	if in.depth++; in.depth > maxDepth {
		return nil, errTooDeep
	}
	s := settings{Object: config}
	sharding := Sharding{
		SubShape:     s.integers("chunk_shape", in.rank),
		Order:        identity(in.rank),
		IndexAtStart: s.choice("index_location", "end", "start") == "start",
	}
	if slices.ContainsFunc(sharding.SubShape, func(edge int64) bool { return edge < 1 }) {
		s.reject("chunk_shape", "a list of positive integers")
	}
	codecs, indexCodecs := s.list("codecs"), s.list("index_codecs")
	if s.Value("index_codecs") == nil {
		indexCodecs = []any{"bytes", "crc32c"} // what drafts of v3 prescribed
	}
	err := s.err
	if err == nil {
		sharding.Inner, err = newChain(codecs, in)
	}
	if err == nil {
		sharding.index, err = newIndexChain(indexCodecs, in)
	}
	return &shards{sharding, in.fill}, err
}

func newIndexChain(codecs []any, in input) (*Chain, error) {
	empty := bytes.Repeat([]byte{0xff}, 8)
	index, err := newChain(codecs, input{dtype.Named("uint64"), empty, in.rank + 1, in.depth})
	if err != nil {
		return nil, fmt.Errorf("index_codecs: %w", err)
	}
	_, nested := index.serializer.(*shards)
	if nested || !index.bytes.encodedSize(bound{exact: true}).exact {
		return nil, errors.New("index_codecs must give an index of a fixed size, so they cannot compress or shard it")
	}
	return index, nil
}

func (s *Sharding) innerNames() string {
	return "(" + strings.Join(s.Inner.names, ",") + ")"
}

// settleSharding describes a sharded chain in logical terms. Where the array stages can be applied to each
// sub-chunk alone, it moves them into the sub-chunks' chain.
func (c *Chain) settleSharding(fill []byte) {
	stored, ok := c.serializer.(*shards)
	if !ok || slices.ContainsFunc(c.arrays, func(s arrayStage) bool { return s.reshape != nil }) {
		return
	}
	order := storedOrder(c.arrays, c.rank)
	logical := &shards{stored.Sharding, fill}
	logical.Order = permuted(order, stored.Order)
	logical.SubShape = make([]int64, c.rank)
	for i, axis := range order {
		logical.SubShape[axis] = stored.SubShape[i]
	}
	if len(c.arrays) > 0 {
		inner := *stored.Inner
		inner.element, inner.arrays = c.element, slices.Concat(c.arrays, inner.arrays)
		inner.settleSharding(fill)
		logical.Inner = &inner
	}
	logical.wrapped, logical.Ranged = c.bytes, false
	if separable(c.arrays, stored.fill, fill, c.element.Size) {
		c.arrays, c.serializer = nil, logical
		logical.Ranged = len(c.bytes) == 0
	}
	c.sharding = &logical.Sharding
}

// separable reports whether the stages decode each element alone, and an empty sub-chunk to the fill value.
func separable(stages []arrayStage, encodedFill, fill []byte, itemSize int) bool {
	if slices.ContainsFunc(stages, func(s arrayStage) bool { return s.sequential }) {
		return false
	}
	for i, stage := range slices.Backward(stages) {
		if stage.convert == nil || encodedFill == nil {
			continue
		}
		decoded := make([]byte, itemSize)
		if i > 0 {
			decoded = make([]byte, stages[i-1].encoded.Size)
		}
		if stage.convert(decoded, encodedFill) != nil {
			return true
		}
		encodedFill = decoded
	}
	return encodedFill == nil || bytes.Equal(encodedFill, fill)
}

// Geometry is the grid of sub-chunks in a shard of this logical shape.
func (s *Sharding) Geometry(shardShape []int64) shard.Geometry {
	return shard.Geometry{Shape: shardShape, SubShape: s.SubShape, Order: s.Order}
}

// IndexPlace says where the encoded index lies.
func (s *Sharding) IndexPlace(g shard.Geometry) (shard.IndexPlace, error) {
	w := newWork()
	defer w.release()
	return s.indexPlace(w, g)
}

func (s *Sharding) indexPlace(w *work, g shard.Geometry) (shard.IndexPlace, error) {
	if _, err := g.Entries(); err != nil {
		return shard.IndexPlace{}, err
	}
	size, err := s.index.storedSize(w, indexShape(w, g))
	return shard.IndexPlace{Size: size.bytes, AtStart: s.IndexAtStart}, err
}

// IndexOf decodes into new memory the index of a shard, given all its bytes or the end at which the index lies.
func (s *Sharding) IndexOf(data []byte, g shard.Geometry) (shard.Index, error) {
	w := newWork()
	defer w.release()
	index, err := s.readIndex(w, data, g)
	return slices.Clone(index), err
}

// readIndex is IndexOf into borrowed memory.
func (s *Sharding) readIndex(w *work, data []byte, g shard.Geometry) (shard.Index, error) {
	place, err := s.indexPlace(w, g)
	if err != nil {
		return nil, err
	}
	encoded, err := place.Cut(data)
	if err != nil {
		return nil, err
	}
	index := w.borrow(8 * count(indexShape(w, g)))
	return index, named("shard index", asDamage(s.index.decode(w, index, encoded, indexShape(w, g))))
}

func indexShape(w *work, g shard.Geometry) []int64 {
	shape := w.ints(len(g.Order) + 1)
	for i, axis := range g.Order {
		shape[i] = g.Count(axis)
	}
	shape[len(g.Order)] = 2
	return shape
}

// Unwrap undoes the codecs that follow sharding, to at most `limit` bytes. Without any it returns `stored`.
func (s *Sharding) Unwrap(stored []byte, limit int64) ([]byte, error) {
	if len(s.wrapped) == 0 {
		return stored, nil
	}
	w := newWork()
	defer w.release()
	w.processors = s.Inner.processors
	data, err := s.wrapped.undo(w, nil, stored, atMost(limit))
	return slices.Clone(data), err
}
