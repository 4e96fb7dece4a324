package decompress

import "golang.org/x/sys/cpu"

//go:noescape
func adlerSumsAVX2(data *byte, length int) (sum, weighted uint64)

func adlerSums(data []byte) (sum, weighted uint64) {
	if !cpu.X86.HasAVX2 || len(data)%32 != 0 {
		return adlerSumsPortable(data)
	}
	return adlerSumsAVX2(&data[0], len(data))
}
