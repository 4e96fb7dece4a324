//go:build !amd64

package decompress

func adlerSums(data []byte) (sum, weighted uint64) { return adlerSumsPortable(data) }
