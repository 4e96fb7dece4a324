package pcodec

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/numeric"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// These are the modes, by their stored numbers.
const (
	classic    = iota // the primary latent is the number
	intMult           // a multiple of a base, and a remainder
	floatMult         // a multiple of a base, and a correction in units of the last place
	floatQuant        // the high bits of a float, and its low ones
	dictionary        // an index into a list of numbers
)

// mode says how latents make numbers.
type mode struct {
	kind       uint64
	number     numberType
	base       uint64 // as a latent
	lowBits    uint
	dictionary []byte // of latents
}

func (m *mode) parse(r *reader, number numberType, version uint64) (err error) {
	*m = mode{kind: r.read(4), number: number}
	sound := true
	switch m.kind {
	case classic:
	case intMult:
		if version == 0 {
			return errors.New("it has the common divisors of Pcodec 0.0.0, a withdrawn release that no later one reads")
		}
		m.base = r.read(number.bits)
		sound = number.kind != float && m.base != 0
	case floatMult:
		m.base = r.read(number.bits)
		sound = number.kind == float
	case floatQuant:
		m.lowBits = uint(r.read(8))
		sound = number.kind == float && m.lowBits > 0 && m.lowBits < number.bits
	case dictionary:
		length := uint(r.read(25))
		if err = r.finishByte(); err == nil {
			m.dictionary, err = r.readBytes(length * number.bits / 8)
		}
	default:
		return fmt.Errorf("unknown mode %d", m.kind)
	}
	if !sound {
		return errors.New("the data is damaged: its mode does not suit its numbers")
	}
	return err
}

func (m *mode) primaryBits() uint {
	if m.kind == dictionary {
		return 32
	}
	return m.number.bits
}

func (m *mode) hasSecondary() bool { return m.kind != classic && m.kind != dictionary }

// word holds a latent at its own width, or the bits of a number.
type word interface {
	uint8 | uint16 | uint32 | uint64
}

func width[W word]() uint { return 8 * uint(unsafe.Sizeof(W(0))) }

// join fills dst with the numbers that a batch of latents stands for.
func (m *mode) join(dst []byte, primary, secondary *batch) error {
	switch m.number.bits {
	case 8:
		return join(m, dst, primary, secondary)
	case 16:
		if m.kind == floatMult {
			multiplyFloat16(numeric.View[uint16](dst), primary, secondary, uint16(m.base))
			return nil
		}
		return join(m, numeric.View[uint16](dst), primary, secondary)
	case 32:
		if m.kind == floatMult {
			multiplyFloat32(numeric.View[uint32](dst), primary, secondary, uint32(m.base))
			return nil
		}
		return join(m, numeric.View[uint32](dst), primary, secondary)
	default:
		if m.kind == floatMult {
			multiplyFloat64(numeric.View[uint64](dst), primary, secondary, m.base)
			return nil
		}
		return join(m, numeric.View[uint64](dst), primary, secondary)
	}
}

func join[W word](m *mode, dst []W, primary, secondary *batch) error {
	first, second := primary[:len(dst)], secondary[:len(dst)]
	// Latents are ordered as their numbers are, so a signed integer has its top bit flipped.
	var flip W
	if m.number.kind == signed {
		flip = 1 << (width[W]() - 1)
	}
	switch {
	case m.kind == classic && m.number.kind == float:
		for i, latent := range first {
			dst[i] = floatOfLatent(W(latent))
		}
	case m.kind == classic:
		for i, latent := range first {
			dst[i] = W(latent) ^ flip
		}
	case m.kind == intMult:
		for i, base := 0, m.base; i < len(dst); i++ {
			dst[i] = W(first[i]*base+second[i]) ^ flip
		}
	case m.kind == floatQuant:
		// The low bits are stored as they are in the float, not as they would be in its latent.
		shift, low := m.lowBits&63, W(lowBits(m.lowBits))
		for i, latent := range first {
			dst[i] = floatOfLatent(W(latent<<shift))&^low | W(second[i])&low
		}
	default:
		return lookUp(m, dst, first, flip)
	}
	return nil
}

func lookUp[W word](m *mode, dst []W, indices []uint64, flip W) error {
	entries := numeric.View[W](m.dictionary)
	for i, index := range indices {
		if int(uint32(index)) >= len(entries) {
			return errors.New("the data is damaged: an index lies outside its dictionary")
		}
		if dst[i] = entries[uint32(index)] ^ flip; m.number.kind == float {
			dst[i] = floatOfLatent(dst[i])
		}
	}
	return nil
}

// latentOfFloat flips the sign bit of a positive float, and all bits of a negative one.
func latentOfFloat[W word](bits W) W {
	top := width[W]() - 1
	return bits ^ (-(bits >> top) | 1<<top)
}

func floatOfLatent[W word](latent W) W {
	top := width[W]() - 1
	return latent ^ (latent>>top - 1 | 1<<top)
}

// splitMultiple turns the latent of a multiple into its sign bit and its magnitude. Minus zero is a multiple too.
func splitMultiple[W word](latent W) (sign, magnitude W) {
	top := width[W]() - 1
	return ^latent & (1 << top), (latent ^ (latent>>top - 1)) &^ (1 << top)
}

// corrected moves a product by the units in the last place that the secondary latent gives.
func corrected[W word](product W, correction uint64) W {
	return floatOfLatent(latentOfFloat(product) + W(correction) + 1<<(width[W]()-1))
}

// The magnitudes of multiples count the integers for as long as the float type has them all, and count floats from
// there on. These are those limits, as numbers and as the bits of floats.
const (
	exactFloat16, exactFloat16Bits = 1 << 11, (15 + 11) << 10
	exactFloat32, exactFloat32Bits = 1 << 24, (127 + 24) << 23
	exactFloat64, exactFloat64Bits = 1 << 53, (1023 + 53) << 52
)

func multiplyFloat32(dst []uint32, multiples, corrections *batch, baseLatent uint32) {
	base := math.Float32frombits(floatOfLatent(baseLatent))
	for i := multiplyFloat32Vectors(dst, multiples, corrections, base); i < len(dst); i++ {
		sign, magnitude := splitMultiple(uint32(multiples[i]))
		bits := math.Float32bits(float32(int32(magnitude)))
		if magnitude >= exactFloat32 {
			bits = magnitude - exactFloat32 + exactFloat32Bits
		}
		dst[i] = corrected(math.Float32bits(math.Float32frombits(bits^sign)*base), corrections[i])
	}
}

func multiplyFloat64(dst []uint64, multiples, corrections *batch, baseLatent uint64) {
	base := math.Float64frombits(floatOfLatent(baseLatent))
	for i, latent := range multiples[:len(dst)] {
		sign, magnitude := splitMultiple(latent)
		bits := math.Float64bits(float64(int64(magnitude)))
		if magnitude >= exactFloat64 {
			bits = magnitude - exactFloat64 + exactFloat64Bits
		}
		dst[i] = corrected(math.Float64bits(math.Float64frombits(bits^sign)*base), corrections[i])
	}
}

var fromFloat16, toFloat16 = dtype.Named("float16").FloatCodec()

func multiplyFloat16(dst []uint16, multiples, corrections *batch, baseLatent uint16) {
	const infinity, quiet = 0x7c00, 0x0200
	base := fromFloat16(uint64(floatOfLatent(baseLatent)))
	for i, latent := range multiples[:len(dst)] {
		sign, magnitude := splitMultiple(uint16(latent))
		bits := magnitude - exactFloat16 + exactFloat16Bits
		if magnitude < exactFloat16 {
			bits = uint16(toFloat16(float64(magnitude)))
		}
		product := bits ^ sign | quiet // a NaN keeps its payload, as it does in a processor's multiplication
		if bits <= infinity {
			product = uint16(toFloat16(fromFloat16(uint64(bits^sign)) * base))
		}
		dst[i] = corrected(product, corrections[i])
	}
}
