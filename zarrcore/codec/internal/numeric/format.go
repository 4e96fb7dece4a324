// Package numeric does the arithmetic of codecs on runs of little-endian items, bit for bit as NumPy does.
//
// Items are loaded a block at a time as int64 or float64, which keeps the loops typed without one for each pair
// of types. Rounding a float64 sum or quotient to a narrower float gives just what that float's own arithmetic
// would, as float64 has more than twice its precision.
package numeric

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// Conversion makes an item of dst from each item of src.
type Conversion = func(dst, src []byte) error

const blockItems = 256

// format is a type of real numbers.
type format struct {
	kind       dtype.Kind // Bool, Int, Uint or Float
	size, bits int
	name       string
	// decode and encode are set for floats that the processor does not have.
	decode func(uint64) float64
	encode func(float64) uint64
}

func formatOf(t dtype.Type) (*format, error) {
	f := &format{kind: t.Kind, size: t.Size, bits: t.Bits, name: t.Name}
	switch t.Kind {
	case dtype.Bool, dtype.Int, dtype.Uint:
	case dtype.Datetime, dtype.Timedelta:
		f.kind, f.bits = dtype.Int, 64
	case dtype.Float:
		if t.Size < 4 {
			f.decode, f.encode = t.FloatCodec()
		}
	default:
		return nil, fmt.Errorf("it works on real numbers, not on elements of type %s", t)
	}
	if f.size > 8 {
		return nil, fmt.Errorf("it does not work on elements of type %s", t)
	}
	return f, nil
}

func formatsOf(to, from dtype.Type) (target, source *format, err error) {
	if target, err = formatOf(to); err == nil {
		source, err = formatOf(from)
	}
	return target, source, err
}

func (f *format) float() bool { return f.kind == dtype.Float }

// unsigned64 says that the int64 in which an item is loaded holds the bits of a uint64.
func (f *format) unsigned64() bool { return f.kind == dtype.Uint && f.size == 8 }

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type number interface{ integer | float32 | float64 }

// View relies on a little-endian processor that allows unaligned access.
func View[T number](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(T(0))))
}

func convert[To, From number](dst []To, src []From) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = To(x)
	}
}

// load reads items as numbers. Only integers may be read as integers.
func load[T int64 | float64](f *format, dst []T, src []byte) {
	switch {
	case f.float():
		loadFloats(f, dst, src)
	case f.bits < 8 && f.kind != dtype.Bool:
		unused := 8 - f.bits
		for i, b := range src {
			if dst[i] = T(b << unused >> unused); f.kind == dtype.Int {
				dst[i] = T(int8(b<<unused) >> unused)
			}
		}
	case f.kind == dtype.Int:
		loadSized[T, int8, int16, int32, int64](f.size, dst, src)
	default:
		loadSized[T, uint8, uint16, uint32, uint64](f.size, dst, src)
	}
}

func loadSized[T, One, Two, Four, Eight number](size int, dst []T, src []byte) {
	switch size {
	case 1:
		convert(dst, View[One](src))
	case 2:
		convert(dst, View[Two](src))
	case 4:
		convert(dst, View[Four](src))
	default:
		convert(dst, View[Eight](src))
	}
}

func loadFloats[T number](f *format, dst []T, src []byte) {
	switch f.size {
	case 1:
		for i, bits := range src {
			dst[i] = T(f.decode(uint64(bits)))
		}
	case 2:
		for i, bits := range View[uint16](src) {
			dst[i] = T(f.decode(uint64(bits)))
		}
	case 4:
		convert(dst, View[float32](src))
	default:
		convert(dst, View[float64](src))
	}
}

// storeBits writes the low bytes of each number.
func storeBits(size int, dst []byte, src []int64) {
	switch size {
	case 1:
		convert(dst, src)
	case 2:
		convert(View[uint16](dst), src)
	case 4:
		convert(View[uint32](dst), src)
	default:
		copy(View[int64](dst), src)
	}
}

// store writes numbers as items: rounded to nearest for a float, truncated and wrapped for an integer.
func store[T int64 | uint64 | float64](f *format, dst []byte, src []T) error {
	switch {
	case f.float() && f.size == 8:
		convert(View[float64](dst), src)
		return nil
	case f.float() && f.size == 4:
		convert(View[float32](dst), src)
		return nil
	}
	var bits [blockItems]int64
	switch floats, fromFloat := any(src).([]float64); {
	case f.float():
		for i, x := range src {
			bits[i] = int64(f.encode(float64(x)))
		}
	case f.kind == dtype.Bool:
		for i, x := range src {
			if x != 0 {
				bits[i] = 1
			}
		}
	case fromFloat:
		if err := truncate(bits[:], floats); err != nil {
			return err
		}
	default:
		convert(bits[:], src)
	}
	storeBits(f.size, dst, bits[:len(src)])
	return nil
}

var errNoInteger = errors.New("a value is NaN, infinite or too large for the integer type")

// truncate refuses the values for which NumPy's answer depends on the processor.
func truncate(dst []int64, src []float64) error {
	for i, x := range src {
		switch {
		case x >= math.MinInt64 && x < 1<<63:
			dst[i] = int64(x)
		case x >= 1<<63 && x < 1<<64:
			dst[i] = int64(uint64(x))
		default:
			return errNoInteger
		}
	}
	return nil
}

// round gives the nearest value of a float format.
func (f *format) round(x float64) float64 {
	switch f.size {
	case 8:
		return x
	case 4:
		return float64(float32(x))
	}
	return f.decode(f.encode(x))
}

// blocks walks two runs of items together.
type blocks struct {
	dst, src         []byte
	dstSize, srcSize int
}

// next gives the next n items of each run; n is zero at the end.
func (b *blocks) next() (dst, src []byte, n int) {
	n = min(blockItems, len(b.src)/b.srcSize)
	dst, b.dst = b.dst[:n*b.dstSize], b.dst[n*b.dstSize:]
	src, b.src = b.src[:n*b.srcSize], b.src[n*b.srcSize:]
	return dst, src, n
}
