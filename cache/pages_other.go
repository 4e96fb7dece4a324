//go:build !linux

package cache

func newBuffer(n int) []byte { return make([]byte, n) }

func returnPages([]byte) {}
