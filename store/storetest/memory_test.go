package storetest

import "testing"

func TestMemoryConforms(t *testing.T) {
	memory := NewMemory()
	Conformance(t, Subject{Store: memory, Put: memory.Put})
}
