// Package lookup3 is Bob Jenkins's hash of that name, the checksum of HDF5 metadata and of a numcodecs codec.
package lookup3

import (
	"encoding/binary"
	"math/bits"
)

const groupBytes = 12

// Sum hashes data, as the reference's hashlittle does.
func Sum(data []byte, initial uint32) uint32 {
	a := 0xdeadbeef + uint32(len(data)) + initial
	b, c := a, a
	if len(data) == 0 {
		return c
	}
	for ; len(data) > groupBytes; data = data[groupBytes:] {
		a += binary.LittleEndian.Uint32(data)
		b += binary.LittleEndian.Uint32(data[4:])
		c += binary.LittleEndian.Uint32(data[8:])
		a, c = mix(a, b, c, 4)
		b, a = mix(b, c, a, 6)
		c, b = mix(c, a, b, 8)
		a, c = mix(a, b, c, 16)
		b, a = mix(b, c, a, 19)
		c, b = mix(c, a, b, 4)
	}
	var last [groupBytes]byte
	copy(last[:], data)
	a += binary.LittleEndian.Uint32(last[:])
	b += binary.LittleEndian.Uint32(last[4:])
	c += binary.LittleEndian.Uint32(last[8:])
	c = finish(c, b, 14)
	a = finish(a, c, 11)
	b = finish(b, a, 25)
	c = finish(c, b, 16)
	a = finish(a, c, 4)
	b = finish(b, a, 14)
	return finish(c, b, 24)
}

func mix(x, y, z uint32, rotation int) (newX, newZ uint32) {
	return (x - z) ^ bits.RotateLeft32(z, rotation), z + y
}

func finish(x, y uint32, rotation int) uint32 {
	return (x ^ y) - bits.RotateLeft32(y, rotation)
}
