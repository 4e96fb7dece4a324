//go:build race

package cache

import (
	"bytes"
	"testing"
)

func TestAReleasedBufferIsPoisoned(t *testing.T) {
	c := newCache(1<<20, 0)
	buffer := c.Allocate(1000)
	clear(buffer)
	c.Release(buffer)
	if bytes.Contains(buffer, []byte{0}) {
		t.Error("the buffer kept some of its content")
	}
}
