package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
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

// decode walks the text, since parsing it would allocate for every string.
func (j jsonStrings) decode(w *work, dst, src []byte, shape []int64) ([]byte, error) {
	text, rank, ok := cutJSONTrailer(src)
	if !ok {
		return nil, errors.New("json2: the chunk is not a list of strings that ends with a data type and a shape")
	}
	if j.variable() {
		w.contents.reserve(int64(len(text)))
	}
	stored, expected := int64(0), count(shape)
	for depth := 0; len(text) > 0; {
		length := 1
		switch text[0] {
		case '[':
			depth++
		case ']':
			depth--
		case ',', ' ', '\t', '\r', '\n':
		default:
			var content []byte
			if content, length = jsonString(text); length == 0 || depth != rank {
				return nil, fmt.Errorf("json2: element %d is not a string, and other objects are not supported", stored)
			}
			if stored == expected {
				return nil, fmt.Errorf("json2: the chunk holds more than the expected %d elements", expected)
			}
			if err := j.put(w, dst, int(stored), content); err != nil {
				return nil, err
			}
			stored++
		}
		text = text[length:]
	}
	return dst, checkCount(stored, expected)
}

// cutJSONTrailer gives the text before the data type, and how deep the items are nested in it.
func cutJSONTrailer(src []byte) (text []byte, depth int, ok bool) {
	shapeStart := bytes.LastIndexByte(src, '[')
	typeEnd := bytes.LastIndexByte(src, '"')
	typeStart := bytes.LastIndexByte(src[:max(0, typeEnd)], '"')
	if typeStart < 0 || shapeStart < typeEnd || !json.Valid(src) {
		return nil, 0, false
	}
	return src[:typeStart], 1 + bytes.Count(src[shapeStart:], []byte(",")), true
}

// jsonString reads the item at the start of valid JSON. Its length is zero if it is another kind of object.
func jsonString(text []byte) (content []byte, length int) {
	if text[0] != '"' {
		// zarr-python leaves null or 0 in the elements that were never written.
		if length = bytes.IndexAny(text, ",] \t\r\n"); length > 0 && (string(text[:length]) == "null" || string(text[:length]) == "0") {
			return nil, length
		}
		return nil, 0
	}
	escaped := false
	for length = 1; length < len(text) && text[length] != '"'; length++ {
		if text[length] == '\\' {
			escaped, length = true, length+1
		}
	}
	if length >= len(text) {
		return nil, 0
	}
	if !escaped {
		return text[1:length], length + 1
	}
	var unescaped string
	if json.Unmarshal(text[:length+1], &unescaped) != nil {
		return nil, 0
	}
	return []byte(unescaped), length + 1
}
