package hdf5

import (
	"math"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// StringSource gives the strings [from, to) of a dataset in row-major order.
type StringSource func(r *zarrcore.Reading, from, to int64) ([]string, error)

// StringOverhead is the least that a string takes in a file besides its characters.
const StringOverhead = heapReferenceSize + heapHeaderSize

// StringItems is the content of a dataset of the type String: count references,
// null ones up to slots, and then the heap that they point into. It reads the
// strings to learn their sizes.
func StringItems(r *zarrcore.Reading, source StringSource, count, slots int64) (Content, error) {
	collections := divideUp(count, collectionObjects)
	read := func(r *zarrcore.Reading, collection int64) ([]string, error) {
		from := collection * collectionObjects
		return source(r, from, min(from+collectionObjects, count))
	}
	stored, err := layout.Measure(r, collections, math.MaxInt64, func(r *zarrcore.Reading, dst []byte, i int64) ([]byte, error) {
		values, err := read(r, i)
		return appendCollection(dst, values), err
	})
	if err != nil {
		return Content{}, err
	}

	tableSize := slots * heapReferenceSize
	at := func(address int64) (layout.Layout, error) {
		table, err := layout.Measure(r, collections, tableSize, func(r *zarrcore.Reading, dst []byte, i int64) ([]byte, error) {
			values, err := read(r, i)
			collection := address + tableSize + stored.Offset(i)
			for object, value := range values {
				dst = appendReference(dst, len(value), collection, object)
			}
			return dst, err
		})
		if err != nil {
			return nil, err
		}
		return layout.Concat(table, layout.Zeros(tableSize-table.Size()), stored), nil
	}
	return Content{tableSize + stored.Size(), at}, nil
}
