//go:build !race

package cache

func poison([]byte) {}
