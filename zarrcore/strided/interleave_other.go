//go:build !amd64

package strided

func interleave3Vectors(_, _, _, _ []byte) (done int) { return 0 }
