package codec

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/decompress"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
	"github.com/zarrfs/zarrfs/zarrcore/codec/lookup3"
)

const checksumBytes = 4

func checksumCodec(name string) byteMaker {
	switch name {
	case "crc32c":
		table := crc32.MakeTable(crc32.Castagnoli)
		return checksum(func(data []byte) uint32 { return crc32.Checksum(data, table) }, "end", "start")
	case "crc32":
		return checksum(crc32.ChecksumIEEE, "start", "end")
	case "adler32":
		return checksum(decompress.Adler32, "start", "end")
	case "fletcher32":
		return checksum(fletcher32, "end")
	case "jenkins_lookup3":
		return newLookup3
	}
	return nil
}

// checksum makes a codec that stores a sum at one of these locations, by default the first.
func checksum(sum func([]byte) uint32, locations ...string) byteMaker {
	return func(config jsondoc.Object, _ input) (*byteStage, error) {
		s := settings{Object: config}
		atStart := s.choice("location", locations...) == "start"
		return &byteStage{
			encodedSize: func(decoded bound) bound { return bound{decoded.bytes + checksumBytes, decoded.exact} },
			strip:       func(src []byte) ([]byte, error) { return verify(src, sum, atStart) },
		}, s.err
	}
}

func verify(src []byte, sum func([]byte) uint32, atStart bool) ([]byte, error) {
	if len(src) < checksumBytes {
		return nil, errors.New("the data is too short to hold its checksum")
	}
	payload, field := src[:len(src)-checksumBytes], src[len(src)-checksumBytes:]
	if atStart {
		payload, field = src[checksumBytes:], src
	}
	if stored, computed := binary.LittleEndian.Uint32(field), sum(payload); stored != computed {
		return nil, fmt.Errorf("checksum mismatch: stored %08x, computed %08x", stored, computed)
	}
	return payload, nil
}

// fletcher32 is HDF5's variant: big-endian words, and sums in which 0xffff stands for a non-zero multiple of itself.
func fletcher32(data []byte) uint32 {
	const batchBytes = 1 << 20 // far too few to overflow 64 bits
	var a, b uint64
	for len(data) > 0 {
		batch := data[:min(len(data), batchBytes)]
		data = data[len(batch):]
		for ; len(batch) >= 8; batch = batch[8:] {
			words := binary.BigEndian.Uint64(batch)
			w0, w1, w2, w3 := words>>48, words>>32&0xffff, words>>16&0xffff, words&0xffff
			b += 4*(a+w0) + 3*w1 + 2*w2 + w3
			a += w0 + w1 + w2 + w3
		}
		for ; len(batch) > 0; batch = batch[min(2, len(batch)):] {
			var word [2]byte
			copy(word[:], batch)
			a += uint64(binary.BigEndian.Uint16(word[:]))
			b += a
		}
		a, b = fold16(a), fold16(b)
	}
	return uint32(b<<16 | a)
}

func fold16(x uint64) uint64 {
	for x > 0xffff {
		x = x&0xffff + x>>16
	}
	return x
}

func newLookup3(config jsondoc.Object, in input) (*byteStage, error) {
	s := settings{Object: config}
	initial := uint32(s.integer("initval", 0, 0, math.MaxUint32))
	prefix := s.byteString("prefix")
	if s.err != nil {
		return nil, s.err
	}
	return checksum(func(data []byte) uint32 {
		if len(prefix) == 0 {
			return lookup3.Sum(data, initial)
		}
		joined := scratch.Get(len(prefix) + len(data))
		defer joined.Release()
		copy(joined.Bytes[copy(joined.Bytes, prefix):], data)
		return lookup3.Sum(joined.Bytes, initial)
	}, "end")(config, in)
}

// byteString reads bytes that are written in base64 or as a list of numbers.
func (s *settings) byteString(key string) []byte {
	if text, ok := s.Value(key).(string); ok {
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			s.reject(key, "base64 or a list of bytes")
		}
		return data
	}
	var data []byte
	if length := len(s.list(key)); length > 0 {
		for _, b := range s.integers(key, length) {
			data = append(data, byte(b))
		}
	}
	return data
}
