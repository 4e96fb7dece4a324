// Package sample holds what the image, volume and table formats have in common: choosing a type that
// loses nothing, reading runs of elements, and writing numbers and names as text.
package sample

import (
	"encoding/binary"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// An Encoding says how a format stores the elements of an array.
type Encoding struct {
	Type  dtype.Type // the type in the file
	steps []widening
}

type widening struct {
	fromSize, toSize int
	convert          dtype.Converter
}

// Encode returns the narrowest lossless encoding of t among the types that a format has, which are
// the keys of supported.
func Encode[Code any](t dtype.Type, supported map[string]Code) (Encoding, bool) {
	e := Encoding{Type: t}
	for {
		if _, ok := supported[e.Type.Name]; ok {
			return e, true
		}
		wider, convert := widen(e.Type)
		if wider.Name == e.Type.Name {
			return Encoding{}, false
		}
		e.steps = append(e.steps, widening{e.Type.Size, wider.Size, convert})
		e.Type = wider
	}
}

// widen returns the next type that holds every value of t, or t itself if none is offered.
func widen(t dtype.Type) (dtype.Type, dtype.Converter) {
	switch t.Name {
	case "bool":
		return dtype.Named("uint8"), nil
	case "int8":
		return dtype.Named("int16"), widenBytes[int8]
	case "uint8":
		return dtype.Named("uint16"), widenBytes[uint8]
	}
	return t.Widened()
}

func widenBytes[Byte int8 | uint8](dst, src []byte) {
	for i, b := range src {
		binary.LittleEndian.PutUint16(dst[2*i:], uint16(Byte(b)))
	}
}

// Layout turns a layout of the array's elements into one of the file's.
func (e Encoding) Layout(elements layout.Layout) layout.Layout {
	for _, step := range e.steps {
		elements = layout.Convert(elements, step.fromSize, step.toSize, step.convert)
	}
	return elements
}

// Item converts one element.
func (e Encoding) Item(item []byte) []byte {
	for _, step := range e.steps {
		if step.convert != nil {
			wide := make([]byte, step.toSize)
			step.convert(wide, item)
			item = wide
		}
	}
	return item
}
