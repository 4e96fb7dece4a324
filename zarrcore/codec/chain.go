// Package codec turns stored chunks into normal form: row-major and little-endian.
//
// A Chain has the three parts of a Zarr v3 codec list: stages that map arrays to arrays, one serializer that
// maps an array to bytes, and stages that map bytes to bytes. A v2 array's order becomes a transposition, and
// its filters become byte stages, since they see the stored bytes.
package codec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// Chain decodes the chunks of one array. It is immutable and safe for concurrent use.
// Its stages are in encoding order.
type Chain struct {
	element    dtype.Type
	rank       int
	arrays     []arrayStage
	serializer serializer
	bytes      byteStages
	sharding   *Sharding
	names      []string
	processors int
}

// WithProcessors returns a chain that may use this many processors to decode one large chunk or sub-chunk, where
// others use one. A panic on any of them is raised in the goroutine that asked for the decoding.
func (c *Chain) WithProcessors(processors int) *Chain {
	parallel := *c
	parallel.processors = processors
	if c.sharding != nil {
		sharding := *c.sharding
		sharding.Inner = sharding.Inner.WithProcessors(processors)
		parallel.sharding = &sharding
	}
	return &parallel
}

// arrayStage is a codec from arrays to arrays, both in normal form.
type arrayStage struct {
	name    string
	encoded dtype.Type
	rank    int // of the encoded array
	// order is set by a transposition: encoded axis i is axis order[i].
	order []int
	// reshape is set by any other stage that changes the shape.
	reshape func(encoded, shape []int64) error
	// convert is set by a stage that changes the elements.
	convert func(dst, src []byte) error
	// convertShaped is set instead by one that needs to know the shape.
	convertShaped func(dst, src []byte, shape []int64) error
	// sequential says that the stage makes an element from more than its own encoding.
	sequential bool
	// encodeFill gives a fill value as later codecs see it, or nil if it has no encoding. Unset, it is unchanged.
	encodeFill func(fill []byte) []byte
}

// serializer is a codec from an array to bytes.
type serializer interface {
	// size bounds the encoding of a chunk of this shape.
	size(w *work, shape []int64) (bound, error)
	// decode returns the elements: dst, or src if that holds them already. Only `elements` is given a src that is dst.
	decode(w *work, dst, src []byte, shape []int64) ([]byte, error)
}

// ShortError says that a chunk is sound but holds fewer elements than its shape.
// The caller may decode it again at a shape of that many.
type ShortError struct {
	Elements int64
	Expected int64
}

func (e *ShortError) Error() string {
	return fmt.Sprintf("the chunk holds %d elements, not the expected %d", e.Elements, e.Expected)
}

// asDamage hides a ShortError that arose in a part of a chunk, where no other shape would help.
func asDamage(err error) error {
	if _, short := errors.AsType[*ShortError](err); short {
		return errors.New(err.Error())
	}
	return err
}

// Decode writes one chunk of this logical shape to dst, which has its exact size. It neither keeps nor alters
// `stored`. On a sharded chain it decodes a whole shard, and empty sub-chunks become the fill value.
func (c *Chain) Decode(dst, stored []byte, shape []int64) error {
	if c.element.Variable() {
		return errors.New("elements of variable length have no fixed decoded size")
	}
	size, err := c.decodedSize(shape)
	if err != nil {
		return err
	}
	if size != int64(len(dst)) {
		return fmt.Errorf("the chunk decodes to %d bytes, but its buffer has %d", size, len(dst))
	}
	w := newWork()
	defer w.release()
	w.processors = c.processors
	return c.decode(w, dst[:size:size], stored, w.clone(shape))
}

// DecodeVariable decodes a chunk of variable-length elements into at most `limit` bytes: a row-major table of
// handles, then the contents. A handle is the offset within the result and the length, both u32le.
func (c *Chain) DecodeVariable(stored []byte, shape []int64, limit int64) ([]byte, error) {
	if !c.element.Variable() {
		return nil, fmt.Errorf("elements of type %s have no variable length", c.element)
	}
	size, err := c.decodedSize(shape)
	if err != nil {
		return nil, err
	}
	w := newWork()
	defer w.release()
	w.processors = c.processors
	if err := w.contents.begin(size, limit); err != nil {
		return nil, err
	}
	table := scratch.Get(int(size))
	defer table.Release()
	if err := c.decode(w, table.Bytes, stored, w.clone(shape)); err != nil {
		return nil, err
	}
	return w.contents.finish(table.Bytes), nil
}

func (c *Chain) decodedSize(shape []int64) (int64, error) {
	if len(shape) != c.rank {
		return 0, fmt.Errorf("a chunk of %d axes does not suit codecs for %d", len(shape), c.rank)
	}
	count, countOK := strided.Elements(shape)
	size, sizeOK := strided.Elements([]int64{count, int64(c.element.Size)})
	if !countOK || !sizeOK {
		return 0, fmt.Errorf("a chunk of shape %v is too large", slices.Clone(shape))
	}
	return size, nil
}

func (c *Chain) decode(w *work, dst, stored []byte, shape []int64) error {
	defer w.rewind(w.mark())
	decoded, err := c.decodeArray(w, c.arrays, dst, stored, shape)
	if err == nil {
		moveTo(dst, decoded)
	}
	return err
}

// decodeArray undoes these array stages and all that follows them. It returns the elements, which lie in dst
// unless they could be left in `stored` or in borrowed memory.
func (c *Chain) decodeArray(w *work, stages []arrayStage, dst, stored []byte, shape []int64) ([]byte, error) {
	if len(stages) == 0 {
		return c.deserialize(w, dst, stored, shape)
	}
	stage := &stages[0]
	encodedShape, err := stage.encodedShape(w, shape)
	if err != nil {
		return nil, err
	}
	if !stage.copies() {
		return c.decodeArray(w, stages[1:], dst, stored, encodedShape)
	}
	buffer := w.borrow(count(encodedShape) * int64(stage.encoded.Size))
	encoded, err := c.decodeArray(w, stages[1:], buffer, stored, encodedShape)
	switch {
	case err != nil:
		return nil, err
	case stage.order != nil:
		untranspose(w, dst, encoded, shape, stage.order, stage.encoded.Size)
		return dst, nil
	case stage.convertShaped != nil:
		return dst, named(stage.name, stage.convertShaped(dst, encoded, shape))
	default:
		return dst, named(stage.name, stage.convert(dst, encoded))
	}
}

// copies reports whether the stage moves or changes elements, and so needs a buffer for its encoded array.
func (s *arrayStage) copies() bool {
	return s.order != nil || s.convert != nil || s.convertShaped != nil
}

func (s *arrayStage) encodedShape(w *work, shape []int64) ([]int64, error) {
	switch {
	case s.order != nil:
		encoded := w.ints(s.rank)
		for i, axis := range s.order {
			encoded[i] = shape[axis]
		}
		return encoded, nil
	case s.reshape != nil:
		encoded := w.ints(s.rank)
		return encoded, named(s.name, s.reshape(encoded, shape))
	}
	return shape, nil
}

func (c *Chain) deserialize(w *work, dst, stored []byte, shape []int64) ([]byte, error) {
	size, err := c.serializer.size(w, shape)
	if err != nil {
		return nil, err
	}
	var direct []byte
	if _, ok := c.serializer.(*elements); ok {
		direct = dst
	}
	data, err := c.bytes.undo(w, direct, stored, size)
	if err != nil {
		return nil, err
	}
	return c.serializer.decode(w, dst, data, shape)
}

// storedSize bounds the stored size of a chunk.
func (c *Chain) storedSize(w *work, shape []int64) (size bound, err error) {
	for i := range c.arrays {
		if shape, err = c.arrays[i].encodedShape(w, shape); err != nil {
			return bound{}, err
		}
	}
	size, err = c.serializer.size(w, shape)
	return c.bytes.encodedSize(size), err
}

// count is the number of elements of a shape that is known not to overflow.
func count(shape []int64) int64 {
	n, _ := strided.Elements(shape)
	return n
}

// moveTo copies src to dst, unless it lies there already.
func moveTo(dst, src []byte) {
	if len(src) > 0 && &dst[0] != &src[0] {
		copy(dst, src)
	}
}

// named puts a codec's name before its error, if there is one.
func named(codec string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", codec, err)
}
