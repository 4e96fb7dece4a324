package unlzma

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/crc64"
)

const (
	xzMagic     = "\xfd7zXZ\x00"
	headerBytes = 12
	footerBytes = 12
)

var errDamaged = errors.New("the xz container is damaged or truncated")

// xzInput reads a container, and remembers whether it ran past the end.
type xzInput struct {
	rest    []byte
	damaged bool
}

func (in *xzInput) take(n uint64) []byte {
	if n > uint64(len(in.rest)) {
		in.rest, in.damaged = nil, true
		return nil
	}
	taken := in.rest[:n]
	in.rest = in.rest[n:]
	return taken
}

func (in *xzInput) number() uint64 {
	x, n := binary.Uvarint(in.rest)
	if n <= 0 {
		in.rest, in.damaged = nil, true
		return 0
	}
	in.rest = in.rest[n:]
	return x
}

// align skips to a multiple of four bytes from where `start` begins.
func (in *xzInput) align(start []byte) {
	in.take(uint64(len(in.rest)-len(start)) & 3)
}

// sealed reports whether a field ends with the CRC-32 of the rest of it.
func sealed(field []byte) bool {
	end := len(field) - 4
	return end >= 0 && crc32.ChecksumIEEE(field[:end]) == binary.LittleEndian.Uint32(field[end:])
}

// decodeXZ reads streams, each a header, blocks, an index and a footer, with zeros allowed between them.
func decodeXZ(dst, src []byte) (size int, err error) {
	for in := (xzInput{rest: src}); len(in.rest) > 0; in.rest = bytes.TrimLeft(in.rest, "\x00") {
		header := in.take(headerBytes)
		if !bytes.HasPrefix(header, []byte(xzMagic)) || !sealed(header[len(xzMagic):]) {
			return 0, errDamaged
		}
		start := size
		for len(in.rest) > 0 && in.rest[0] != 0 {
			n, err := in.decodeBlock(dst[size:], header[7])
			if err != nil {
				return 0, err
			}
			size += n
		}
		if in.indexedSize() != uint64(size-start) || !bytes.HasSuffix(in.take(footerBytes), []byte("YZ")) || in.damaged {
			return 0, errDamaged
		}
	}
	return size, nil
}

// indexedSize reads the index, and sums the decoded sizes in it.
func (in *xzInput) indexedSize() (size uint64) {
	start := in.rest
	in.take(1)
	for records := in.number(); records > 0 && !in.damaged; records-- {
		in.number()
		size += in.number()
	}
	in.align(start)
	in.take(4)
	in.damaged = in.damaged || !sealed(start[:len(start)-len(in.rest)])
	return size
}

func (in *xzInput) decodeBlock(dst []byte, checkKind byte) (int, error) {
	start := in.rest
	filters, err := parseBlockHeader(in.take(4 * (uint64(in.rest[0]) + 1)))
	if err != nil {
		return 0, err
	}
	body := bytes.NewReader(in.rest)
	n, err := filters.decode(dst, body)
	if err != nil {
		return 0, err
	}
	in.take(uint64(len(in.rest) - body.Len()))
	in.align(start)
	check, err := checkOf(dst[:n], checkKind)
	if err == nil && !bytes.Equal(check, in.take(uint64(len(check)))) {
		err = errors.New("checksum mismatch")
	}
	return n, err
}

func parseBlockHeader(header []byte) (Filters, error) {
	const hasStoredSize, hasDecodedSize = 0x40, 0x80
	if !sealed(header) {
		return nil, errDamaged
	}
	flags, in := header[1], xzInput{rest: header[2:]}
	for _, optional := range []byte{hasStoredSize, hasDecodedSize} {
		if flags&optional != 0 {
			in.number()
		}
	}
	filters := make(Filters, flags&3+1)
	for i := range filters {
		filters[i] = Filter{ID: in.number(), Distance: 1}
		if options := in.take(in.number()); len(options) > 0 {
			filters[i].Distance += int(options[0])
		}
	}
	if in.damaged {
		return nil, errDamaged
	}
	return filters, filters.Check()
}

func checkOf(data []byte, kind byte) ([]byte, error) {
	const none, kindCRC32, kindCRC64, kindSHA256 = 0, 1, 4, 10
	switch kind {
	case none:
		return nil, nil
	case kindCRC32:
		return binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), nil
	case kindCRC64:
		return binary.LittleEndian.AppendUint64(nil, crc64.Checksum(data, crc64.MakeTable(crc64.ECMA))), nil
	case kindSHA256:
		sum := sha256.Sum256(data)
		return sum[:], nil
	}
	return nil, fmt.Errorf("unknown kind of check %d", kind)
}
