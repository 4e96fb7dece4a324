package codec

import (
	"errors"
	"fmt"

	"github.com/zarrfs/zarrfs/zarrcore/jsondoc"
)

// jsonStrings is json2: one list of the items, nested by axis, then the data type, then the shape.
type jsonStrings struct{ stringItems }

func newJSONStrings(_ jsondoc.Object, in input) (serializer, error) {
	items, err := newStringItems(in.element)
	return jsonStrings{items}, err
}

func (j jsonStrings) size(w *work, shape []int64) (bound, error) {
	const longestEscape = 6
	return atMost(longestEscape*j.limit(w, shape) + 4096), nil
}

func (j jsonStrings) decode(w *work, dst, src []byte, shape []int64) ([]byte, error) {
	document, err := jsondoc.Parse(src)
	if err != nil {
		return nil, named("json2", err)
	}
	list, _ := document.([]any)
	if len(list) < 2 {
		return nil, errors.New("json2: the chunk is not a list that ends with a data type and a shape")
	}
	storedShape, _ := list[len(list)-1].([]any)
	items := list[:len(list)-2]
	for axis := 1; axis < len(storedShape); axis++ {
		items = flatten(items)
	}
	if err := checkCount(int64(len(items)), count(shape)); err != nil {
		return nil, err
	}
	if j.variable() {
		w.contents.reserve(int64(len(src) - 2*len(items)))
	}
	var content []byte
	for i, item := range items {
		// zarr-python leaves null or 0 in the elements that were never written.
		text, ok := item.(string)
		if !ok && item != nil && item != any(jsondoc.Number("0")) {
			return nil, fmt.Errorf("json2: element %d is not a string, and other objects are not supported", i)
		}
		content = append(content[:0], text...)
		if err := j.put(w, dst, i, content); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// flatten joins a list of lists.
func flatten(lists []any) []any {
	var items []any
	for _, list := range lists {
		row, _ := list.([]any)
		items = append(items, row...)
	}
	return items
}
