package strided

// interleave3Patterns tells, for each of three vectors of the result and each plane, where in the plane's vector each
// byte comes from. A high bit leaves the byte zero.
var interleave3Patterns = func() (patterns [3][3][16]byte) {
	for i := range 3 * 16 {
		for plane := range 3 {
			patterns[i/16][plane][i%16] = 0x80
		}
		patterns[i/16][i%3][i%16] = byte(i / 3)
	}
	return patterns
}()

//go:noescape
func interleave3AVX2(dst, first, second, third *byte, length int, patterns *[3][3][16]byte)

// interleave3Vectors does as many bytes of each plane as whole vectors cover, and says how many that is.
func interleave3Vectors(dst, first, second, third []byte) (done int) {
	done = len(first) &^ 15
	if !useAVX2 || done == 0 {
		return 0
	}
	interleave3AVX2(&dst[0], &first[0], &second[0], &third[0], done, &interleave3Patterns)
	return done
}
