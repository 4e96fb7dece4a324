package hdf5

import (
	"math"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// StringSource gives a run of a dataset's strings, in row-major order.
type StringSource func(run *layout.Run) ([]string, error)

// StringOverhead is the least that a string takes in a file besides its characters.
const StringOverhead = heapReferenceSize + heapHeaderSize

// StringItems is the content of a dataset of the type String: count references,
// null ones up to slots, and then the heap that they point into. It reads the
// strings to learn their sizes.
func StringItems(r *zarrcore.Reading, source StringSource, count, slots int64) (Content, error) {
	stored, err := layout.MeasureRuns(r, count, collectionObjects, math.MaxInt64, func(run *layout.Run, dst []byte) ([]byte, error) {
		values, err := source(run)
		return appendCollection(dst, values), err
	})
	if err != nil {
		return Content{}, err
	}

	tableSize := slots * heapReferenceSize
	at := func(address int64) (layout.Layout, error) {
		table, err := layout.MeasureRuns(r, count, collectionObjects, tableSize, func(run *layout.Run, dst []byte) ([]byte, error) {
			values, err := source(run)
			if err != nil {
				return nil, err
			}
			collection, err := stored.Offset(run)
			for object, value := range values {
				dst = appendReference(dst, len(value), address+tableSize+collection, object)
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
