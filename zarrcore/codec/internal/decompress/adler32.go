package decompress

import "encoding/binary"

const adlerModulus = 65521

// Adler32 is the checksum of zlib. The standard library's takes a step for each byte.
func Adler32(data []byte) uint32 {
	const batchBytes = 4096 // few enough for the kernel's 32-bit sums
	a, b := uint64(1), uint64(0)
	for len(data) > 0 {
		batch := data[:min(len(data), batchBytes)]
		data = data[len(batch):]
		sum, weighted := adlerSums(batch)
		b = (b + a*uint64(len(batch)) + weighted) % adlerModulus
		a = (a + sum) % adlerModulus
	}
	return uint32(b<<16 | a)
}

// adlerSumsPortable adds the bytes as they are, and also each times its distance from the end.
func adlerSumsPortable(data []byte) (sum, weighted uint64) {
	// A product gathers the weighted sum of four 16-bit lanes in its top lane.
	const lanes, ones = 0x00ff00ff00ff00ff, 0x0001000100010001
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data)
		even, odd := word&lanes, word>>8&lanes
		weighted += 8*sum + (even*0x0008000600040002+odd*0x0007000500030001)>>48
		sum += (even + odd) * ones >> 48
	}
	for _, x := range data {
		sum += uint64(x)
		weighted += sum
	}
	return sum, weighted
}
