package codec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// maxDecodedBytes bounds data whose size the metadata does not fix.
const maxDecodedBytes = 4<<30 - 1

// bound is the most bytes that some data can have.
type bound struct {
	bytes int64
	exact bool // sound data of a full chunk has just that many
}

func atMost(bytes int64) bound { return bound{bytes: min(bytes, maxDecodedBytes)} }

// byteStage is a codec from bytes to bytes. It has one of decode, decodeParallel and strip.
type byteStage struct {
	name string
	// encodedSize bounds the encoding of data with the given bound.
	encodedSize func(decoded bound) bound
	// decode writes to dst, whose spare capacity it may spoil, and fails with a scratch.OverflowError if dst is too small.
	decode func(dst, src []byte) (int, error)
	// decodeParallel is a decode that may use several processors.
	decodeParallel func(dst, src []byte, processors int) (int, error)
	// strip returns a part of src.
	strip func(src []byte) ([]byte, error)
	// memory estimates what decode takes for an output of this size, if that is more than a little.
	memory func(decoded int64, processors int) int64
	// blosc says that the stage can be decoded by range.
	blosc bool
}

// compressor is a stage whose data describes itself, so that no configuration matters.
func compressor(decode func(dst, src []byte) (int, error)) *byteStage {
	return &byteStage{
		decode:      decode,
		encodedSize: func(decoded bound) bound { return atMost(decoded.bytes + decoded.bytes/4 + 4096) },
	}
}

// expanding is a compressor whose data can be some times larger than what it encodes, plus a fixed overhead.
func expanding(decode func(dst, src []byte) (int, error), times, overhead int64) *byteStage {
	return &byteStage{
		decode:      decode,
		encodedSize: func(decoded bound) bound { return atMost(times*min(decoded.bytes, maxDecodedBytes) + overhead) },
	}
}

// byteStages are in encoding order.
type byteStages []*byteStage

func (stages byteStages) encodedSize(size bound) bound {
	for _, stage := range stages {
		size = stage.encodedSize(size)
	}
	return size
}

// undo decodes data through all stages, to no more than `size`. The result lies in data, in memory borrowed
// from w, or in `direct`, which is nil or of that size.
func (stages byteStages) undo(w *work, direct, data []byte, size bound) (_ []byte, err error) {
	for i, stage := range slices.Backward(stages) {
		switch {
		case stage.strip != nil:
			data, err = stage.strip(data)
		case i == 0 && direct != nil:
			data, err = stage.decodeWithin(w, direct, data, size)
		default:
			data, err = stage.decodeWithin(w, nil, data, stages[:i].encodedSize(size))
		}
		if err != nil {
			return nil, named(stage.name, err)
		}
	}
	return data, nil
}

// decodeWithin decodes into dst, or into borrowed memory if that is nil. A loose bound may be far above the
// truth, so the buffer then starts small, and decoding starts again in a larger one as needed.
func (s *byteStage) decodeWithin(w *work, dst, src []byte, size bound) ([]byte, error) {
	const growth, smallest = 4, 64 << 10
	room := size.bytes
	if !size.exact {
		room = min(room, max(smallest, growth*int64(len(src))))
	}
	for mark := w.mark(); ; w.rewind(mark) {
		out := dst
		if out == nil {
			out = w.borrow(room)
		}
		n, err := s.run(w, out, src)
		if err == nil {
			return out[:n], nil
		}
		overflow, ok := errors.AsType[scratch.OverflowError](err)
		switch {
		case !ok:
			return nil, err
		case room == size.bytes && overflow.OrDamage:
			return nil, fmt.Errorf("%w, or is damaged", tooLongError(size))
		case room == size.bytes || overflow.Claimed > size.bytes:
			return nil, tooLongError(size)
		case overflow.Claimed > room:
			room = overflow.Claimed
		default:
			room = min(size.bytes, growth*room)
		}
	}
}

func (s *byteStage) run(w *work, dst, src []byte) (int, error) {
	if s.decodeParallel != nil {
		return s.decodeParallel(dst, src, w.processors)
	}
	return s.decode(dst, src)
}

// tooLongError is the final word on a stage's overflow. It is still an overflow to a stage that encloses that one.
type tooLongError bound

func (e tooLongError) Error() string {
	if e.exact {
		return fmt.Sprintf("the data decodes to more than the expected %d bytes", e.bytes)
	}
	return fmt.Sprintf("the data decodes to more than the limit of %d bytes", e.bytes)
}

func (tooLongError) Unwrap() error { return scratch.OverflowError{} }

// roomFor fails as a stage's decode must if dst cannot hold `size` bytes.
func roomFor(dst []byte, size int) error {
	if size > len(dst) {
		return scratch.OverflowError{Claimed: int64(size)}
	}
	return nil
}
