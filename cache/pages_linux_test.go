package cache

import (
	"bytes"
	"os"
	"testing"
)

// A page that was given back reads as zeros.
func TestADroppedBufferGivesItsPagesBackWithoutTheCollector(t *testing.T) {
	c := newCache(unit, 0)
	dropped := c.Allocate(unit)
	c.Release(dropped)
	copy(dropped, bytes.Repeat([]byte{1}, unit))
	c.Allocate(unit / 2)
	if zeros := bytes.Count(dropped, []byte{0}); zeros < unit-os.Getpagesize() {
		t.Errorf("only %d of %d bytes were given back", zeros, unit)
	}
}
