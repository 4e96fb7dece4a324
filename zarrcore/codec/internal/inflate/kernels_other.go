//go:build !amd64

package inflate

func (d *decoder) decodeCommonSymbols(*tables) {}

func adlerSums(data []byte) (sum, weighted uint64) { return adlerSumsPortable(data) }
