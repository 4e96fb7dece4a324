//go:build !linux

package local

// Only Linux can be asked not to wait.

func cachedOpener(string) func(string) (int, error) { return nil }

func readCached(int, []byte, int64) int { return 0 }
