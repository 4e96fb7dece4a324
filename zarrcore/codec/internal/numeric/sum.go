package numeric

import (
	"math"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// RunningSum is NumPy's cumsum into an array of another type. Integers wrap, and booleans add modulo two.
func RunningSum(to, from dtype.Type) (Conversion, error) {
	target, source, err := formatsOf(to, from)
	if err != nil {
		return nil, err
	}
	if !target.float() && !source.float() {
		return func(dst, src []byte) error {
			sumIntegers(target, source, dst, src)
			return nil
		}, nil
	}
	precision, err := formatOf(floatOfSize(max(target.holdingFloat(), source.holdingFloat())))
	return func(dst, src []byte) error { return sumFloats(target, source, precision, dst, src) }, err
}

// holdingFloat is the size of the float to which NumPy promotes a format.
func (f *format) holdingFloat() int {
	if f.float() {
		return max(2, f.size)
	}
	return min(8, 2*f.size)
}

func sumIntegers(target, source *format, dst, src []byte) {
	mask := int64(-1)
	if target.kind == dtype.Bool {
		mask = 1
	}
	var block [blockItems]int64
	sum := int64(0)
	for b := (blocks{dst, src, target.size, source.size}); len(b.src) > 0; {
		dst, src, n := b.next()
		load(source, block[:n], src)
		for i, x := range block[:n] {
			sum += x
			block[i] = sum & mask
		}
		storeBits(target.size, dst, block[:n])
	}
}

func sumFloats(target, source, precision *format, dst, src []byte) (err error) {
	var block [blockItems]float64
	var sum float64
	for b, first := (blocks{dst, src, target.size, source.size}), true; err == nil && len(b.src) > 0; first = false {
		dst, src, n := b.next()
		load(source, block[:n], src)
		terms := block[:n]
		if first { // adding the first item to zero would lose the sign of -0
			sum, terms = terms[0], terms[1:]
		}
		switch precision.size {
		case 8:
			sum = accumulate(sum, terms)
		case 4:
			sum = accumulate(float32(sum), terms)
		default:
			for i, x := range terms {
				sum = precision.round(sum + x)
				terms[i] = sum
			}
		}
		err = store(target, dst, block[:n])
	}
	if target.name == source.name { // the first item is only moved, so even a signalling NaN is kept
		copy(dst, src[:min(len(src), source.size)])
	}
	return err
}

func accumulate[T float32 | float64](sum T, terms []float64) float64 {
	for i, x := range terms {
		if !math.IsNaN(float64(sum)) { // the earlier of two NaNs wins, whichever way the compiler orders the operands
			sum += T(x)
		} else {
			sum += sum
		}
		terms[i] = float64(sum)
	}
	return float64(sum)
}

// SumAtDistance sets each item of dst to the same item of src plus the item of dst that lies `distance` items earlier.
// Items are integers of 1, 2, 4 or 8 bytes, and wrap.
func SumAtDistance(dst, src []byte, itemSize, distance int) {
	switch itemSize {
	case 1:
		sumAtDistance(dst, src, distance)
	case 2:
		sumAtDistance(View[uint16](dst), View[uint16](src), distance)
	case 4:
		sumAtDistance(View[uint32](dst), View[uint32](src), distance)
	default:
		sumAtDistance(View[uint64](dst), View[uint64](src), distance)
	}
}

func sumAtDistance[T integer](dst, src []T, distance int) {
	// The few channels of a pixel are summed one at a time, so that the sum stays in a register.
	const fewChannels = 4
	dst = dst[:len(src)]
	if distance > fewChannels {
		for i := copy(dst, src[:min(distance, len(src))]); i < len(src); i++ {
			dst[i] = src[i] + dst[i-distance]
		}
		return
	}
	for channel := range uint(distance) {
		var sum T
		for i := channel; i < uint(len(src)); i += uint(distance) {
			sum += src[i]
			dst[i] = sum
		}
	}
}
