package numeric

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// Unscale is NumPy's (x / scale + offset).astype(to): computed in x's own type if that is a float, else in float64.
func Unscale(to, from dtype.Type, scale, offset float64) (Conversion, error) {
	target, source, err := formatsOf(to, from)
	if err != nil {
		return nil, err
	}
	return func(dst, src []byte) error { return unscale(target, source, dst, src, scale, offset) }, nil
}

func unscale(target, source *format, dst, src []byte, scale, offset float64) (err error) {
	var block [blockItems]float64
	for b := (blocks{dst, src, target.size, source.size}); err == nil && len(b.src) > 0; {
		dst, src, n := b.next()
		load(source, block[:n], src)
		switch {
		case !source.float() || source.size == 8:
			divideAndAdd(block[:n], scale, offset)
		case source.size == 4:
			divideAndAdd(block[:n], float32(scale), float32(offset))
		default:
			scale, offset := source.round(scale), source.round(offset)
			for i, x := range block[:n] {
				block[i] = source.round(source.round(x/scale) + offset)
			}
		}
		err = store(target, dst, block[:n])
	}
	return err
}

func divideAndAdd[T float32 | float64](values []float64, scale, offset T) {
	for i, x := range values {
		values[i] = float64(T(x)/scale + offset)
	}
}

// Scaling is (x - offset) * scale within one type. For integers it must be exact.
type Scaling struct {
	format                  *format
	floatScale, floatOffset float64
	scale, offset           int64
}

// NewScaling takes its two numbers as items of the type.
func NewScaling(t dtype.Type, scale, offset []byte) (*Scaling, error) {
	f, err := realFormatOf(t)
	if err != nil {
		return nil, err
	}
	s := &Scaling{format: f, floatScale: loadItem[float64](f, scale), floatOffset: loadItem[float64](f, offset)}
	if !f.float() {
		s.scale, s.offset = loadItem[int64](f, scale), loadItem[int64](f, offset)
	}
	if s.floatScale == 0 {
		return nil, errors.New("the scale is zero")
	}
	return s, nil
}

// realFormatOf is formatOf without booleans and times.
func realFormatOf(t dtype.Type) (*format, error) {
	if t.Kind != dtype.Int && t.Kind != dtype.Uint && t.Kind != dtype.Float {
		return nil, fmt.Errorf("it works on integers and floats, not on elements of type %s", t)
	}
	return formatOf(t)
}

func loadItem[T int64 | float64](f *format, item []byte) T {
	var one [1]T
	load(f, one[:], item)
	return one[0]
}

// Identity reports whether the scaling changes nothing.
func (s *Scaling) Identity() bool { return s.floatScale == 1 && s.floatOffset == 0 }

var errInexact = errors.New("a value does not divide by the scale, or leaves the range of its type")

// Decode is x / scale + offset.
func (s *Scaling) Decode(dst, src []byte) error {
	f := s.format
	if f.float() {
		return unscale(f, f, dst, src, s.floatScale, s.floatOffset)
	}
	lowest, highest := f.integerRange()
	var block [blockItems]int64
	for b := (blocks{dst, src, f.size, f.size}); len(b.src) > 0; {
		dst, src, n := b.next()
		load(f, block[:n], src)
		if f.kind == dtype.Uint && !unscaleExactly(asUnsigned(block[:n]), uint64(s.scale), uint64(s.offset), 0, highest) ||
			f.kind == dtype.Int && !unscaleExactly(block[:n], s.scale, s.offset, lowest, int64(highest)) {
			return errInexact
		}
		storeBits(f.size, dst, block[:n])
	}
	return nil
}

func unscaleExactly[T int64 | uint64](values []T, scale, offset, lowest, highest T) bool {
	for i, x := range values {
		quotient := x / scale
		sum := quotient + offset
		wrapped := (sum < quotient) != (offset < 0) || x < 0 && scale < 0 && quotient < 0
		if quotient*scale != x || wrapped || sum < lowest || sum > highest {
			return false
		}
		values[i] = sum
	}
	return true
}

// EncodeItem is (x - offset) * scale for one item, or nil if that leaves the range of an integer type.
func (s *Scaling) EncodeItem(item []byte) []byte {
	f, encoded := s.format, make([]byte, s.format.size)
	if f.float() {
		x := f.round(loadItem[float64](f, item)-s.floatOffset) * s.floatScale
		_ = store(f, encoded, []float64{x}) // storing a float cannot fail
		return encoded
	}
	x := f.bigInt(loadItem[int64](f, item))
	x.Mul(x.Sub(x, f.bigInt(s.offset)), f.bigInt(s.scale))
	lowest, highest := f.integerRange()
	if x.Cmp(big.NewInt(lowest)) < 0 || x.Cmp(new(big.Int).SetUint64(highest)) > 0 {
		return nil
	}
	storeBits(f.size, encoded, []int64{int64(x.And(x, new(big.Int).SetUint64(math.MaxUint64)).Uint64())})
	return encoded
}

func (f *format) bigInt(x int64) *big.Int {
	if f.unsigned64() {
		return new(big.Int).SetUint64(uint64(x))
	}
	return big.NewInt(x)
}

func (f *format) integerRange() (lowest int64, highest uint64) {
	if f.kind == dtype.Int {
		return -1 << (f.bits - 1), 1<<(f.bits-1) - 1
	}
	return 0, math.MaxUint64 >> (64 - f.bits)
}
