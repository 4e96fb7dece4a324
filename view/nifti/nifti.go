// Package nifti shows arrays as single-file NIfTI-1, or NIfTI-2 where an axis is too long for it.
package nifti

import (
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/niftiheader"
	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
)

// NIfTI lists the fastest axis first. The first three are of space, the fourth is time, and the fifth holds components.
const (
	timePlace    = 3
	channelPlace = 4
	mostAxes     = 7
)

var typeCodes = map[string]int16{
	"uint8": 2, "int16": 4, "int32": 8, "float32": 16, "complex64": 32, "float64": 64,
	"int8": 256, "uint16": 512, "uint32": 768, "int64": 1024, "uint64": 1280, "complex128": 1792,
}

var format = sample.Format[int16]{
	Types: typeCodes, LeastRank: 1, MostRank: mostAxes, Longest: math.MaxInt64, Takes: "NIfTI takes numbers",
}

// Takes says in words what fits.
var Takes = format.String() + ", of which the first five are space, time and channel"

// Fits reports whether an array has a data.nii.
func Fits(v dataset.Variable) bool {
	return format.Fits(&v.Array.Description) && len(places(v.Model)) <= mostAxes
}

// Build lays a variable out as NIfTI. The header of a NIfTI-Zarr is kept, but for what a level or a selection changes.
func Build(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	encoding, err := format.Encoding(v.Array)
	if err != nil {
		return nil, err
	}
	m, frame, err := arrange.Volume(c, v.Model)
	if err != nil {
		return nil, err
	}
	v.Model = m
	order := places(m)
	if len(order) > mostAxes {
		return nil, sample.Unfit(v.Array, Takes)
	}
	h := &niftiheader.Header{Fields: niftiheader.Fields{Pixdim: [8]float64{1, 1, 1, 1, 1, 1, 1, 1}}}
	if m.NIfTI != nil {
		*h = *m.NIfTI
		followSelection(h, m, frame)
	} else {
		setSpace(h, frame)
		setTime(h, m)
		if note := sample.Note(v, arrange.Names(m, order)); note != "" {
			const commentCode = 6
			h.Extensions = []niftiheader.Extension{{Code: commentCode, Content: append([]byte(note), 0)}}
		}
		if len(m.Channels) == 1 && m.Channels[0].HasRange {
			h.CalMin, h.CalMax = m.Channels[0].Min, m.Channels[0].Max
		}
	}
	h.Datatype, h.Bitpix = typeCodes[encoding.Type.Name], int16(8*encoding.Type.Size)
	if m.Values.Packed() {
		h.SclSlope, h.SclInter = m.Values.Scale, m.Values.Offset
	}
	setShape(h, m, order)
	header, err := h.Encode()
	if err != nil {
		return nil, err
	}
	return layout.Concat(layout.Bytes(header), encoding.Layout(layout.Whole(v.Array.Transpose(arrange.SlowestFirst(order))))), nil
}

// places lists the axes in the file's order. Where the array has none for a place before its last, the place holds -1.
func places(m *conventions.Model) []int {
	order, _ := arrange.Space(m)
	time, channel := m.Index(conventions.RoleTime), m.Index(conventions.RoleChannel)
	others := arrange.SlowestFirst(arrange.Rest(m, append(slices.Clone(order), time, channel)...)) // which reverses them
	if time < 0 && m.NIfTI != nil && m.NIfTI.Dim[0] == timePlace+1 {
		time, channel = channel, -1 // the stored header has its components there
	}
	order = append(order, slices.Repeat([]int{-1}, timePlace-len(order))...)
	order = append(order, time, channel)
	for _, place := range []int{timePlace, channelPlace} {
		if order[place] < 0 && len(others) > 0 {
			order[place], others = others[0], others[1:]
		}
	}
	for order = append(order, others...); len(order) > 1 && order[len(order)-1] < 0; {
		order = order[:len(order)-1]
	}
	return order
}

func setShape(h *niftiheader.Header, m *conventions.Model, order []int) {
	storedRank := h.Dim[0]
	h.Dim = [8]int64{int64(len(order)), 1, 1, 1, 1, 1, 1, 1}
	for place, axis := range order {
		if axis >= 0 {
			h.Dim[1+place] = m.Axes[axis].Length
		}
	}
	// Zarr and a stored header may differ in their axes of length 1.
	if m.NIfTI != nil && len(m.Dropped) == 0 && !slices.ContainsFunc(h.Dim[1+storedRank:], func(length int64) bool { return length > 1 }) {
		h.Dim[0] = storedRank
	}
}
