package hdf5

// The global heap holds what has a variable length, in collections of numbered objects.
const (
	heapReferenceSize = 16
	heapHeaderSize    = 16 // of a collection, and of an object
	// Libraries refuse a smaller collection.
	minCollectionSize = 4096
	// Readers load a whole collection to get at one object.
	collectionObjects = 4096
)

// appendCollection encodes at most collectionObjects objects, numbered from 1.
func appendCollection(b buffer, objects []string) buffer {
	used := heapHeaderSize
	for _, object := range objects {
		used += heapHeaderSize + len(object) + heapPadding(object)
	}
	free := max(heapHeaderSize, minCollectionSize-used)

	b = b.text("GCOL").u8(1, 0, 0, 0).u64(int64(used + free))
	for i, object := range objects {
		b = b.u16(i + 1).zeros(6).u64(int64(len(object))).text(object).zeros(heapPadding(object))
	}
	return b.zeros(8).u64(int64(free)).zeros(free - heapHeaderSize) // object 0 is the free space
}

func heapPadding(object string) int { return -len(object) & 7 }

// appendReference points at the object, counted from 0, that holds so many items.
func appendReference(b buffer, items int, collection int64, object int) buffer {
	return b.u32(items).u64(collection).u32(object + 1)
}

// heap gathers the variable-length values of attributes.
type heap struct {
	address int64
	encoded buffer
	pending []string
}

// refer stores an object and appends a reference to it.
func (h *heap) refer(b buffer, items int, object string) buffer {
	if len(h.pending) == collectionObjects {
		h.flush()
	}
	h.pending = append(h.pending, object)
	return appendReference(b, items, h.address+int64(len(h.encoded)), len(h.pending)-1)
}

func (h *heap) flush() {
	if len(h.pending) > 0 {
		h.encoded = appendCollection(h.encoded, h.pending)
		h.pending = h.pending[:0]
	}
}
