//go:build !amd64

package shuffle

func interleaveVectors(_ []byte, _ [][]byte) (items int) { return 0 }

func gatherBitsVectors(_, _ []byte, _ int) (items int) { return 0 }
