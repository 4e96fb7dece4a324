package strided

// Interleave3 fills dst with a byte of each of three equally long planes in turn, as colour pixels are made.
func Interleave3(dst, first, second, third []byte) {
	dst, second, third = dst[:3*len(first)], second[:len(first)], third[:len(first)]
	for i := interleave3Vectors(dst, first, second, third); i < len(first); i++ {
		*(*[3]byte)(dst[3*i:]) = [3]byte{first[i], second[i], third[i]}
	}
}
