// Package mrc shows arrays as MRC2014: an image, a volume, or a stack of volumes.
package mrc

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

var modes = map[string]int32{"int8": 0, "int16": 1, "float32": 2, "complex64": 4, "uint16": 6, "float16": 12}

// The space group tells what the planes are.
const images, volume, stackOfVolumes = 0, 1, 401

const labelSize, labelCount = 80, 10

// header is the file's first 1,024 bytes. Triples are x, y, z.
type header struct {
	Size                   [3]int32
	Mode                   int32
	Start                  [3]int32
	Sampling               [3]int32
	CellLength, CellAngles [3]float32
	AxisOrder              [3]int32
	Min, Max, Mean         float32
	SpaceGroup             int32
	_                      [16]byte // no extended header
	Version                int32
	_                      [84]byte
	Origin                 [3]float32
	Magic, MachineStamp    [4]byte
	RMS                    float32
	LabelsUsed             int32
	Labels                 [labelCount * labelSize]byte
}

var format = sample.Format[int32]{
	Types: modes, LeastRank: 2, MostRank: 4, Longest: math.MaxInt32, Takes: "MRC takes integers of up to 16 bits, floats of up to 32 and complex64",
}

// Takes says in words what fits.
var Takes = format.String() + ", with at most 2^31-1 planes"

// Fits reports whether an array has a data.mrc.
func Fits(v dataset.Variable) bool {
	return format.Fits(&v.Array.Description) && sections(v.Model) <= math.MaxInt32
}

func sections(m *conventions.Model) int64 {
	row, column := arrange.Plane(m)
	count := int64(1)
	for _, axis := range arrange.Rest(m, row, column) {
		count *= m.Axes[axis].Length
	}
	return count
}

// Build lays a variable out as MRC.
func Build(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	encoding, err := format.Encoding(v.Array)
	if err != nil {
		return nil, err
	}
	m, err := arrange.WithCoordinates(c, v.Model, arrange.Lengths)
	if err != nil {
		return nil, err
	}
	v.Model = m
	g, err := newGrid(m)
	if err != nil {
		return nil, sample.Refusal(err)
	}
	voxels := v.Array.Transpose(arrange.SlowestFirst(g.axes))
	shape := slices.Clone(voxels.Shape)
	slices.Reverse(shape)
	planes, ok := strided.Elements(shape[2:])
	if !ok || planes > math.MaxInt32 {
		return nil, sample.Unfit(v.Array, Takes)
	}
	h := header{
		Size: [3]int32{int32(shape[0]), int32(shape[1]), int32(planes)},
		Mode: modes[encoding.Type.Name], SpaceGroup: images, Version: 20140,
		Sampling: [3]int32{1, 1, 1}, CellAngles: [3]float32{90, 90, 90}, AxisOrder: [3]int32{1, 2, 3},
		Magic: [4]byte{'M', 'A', 'P', ' '}, MachineStamp: [4]byte{0x44, 0x44},
		Min: 0, Max: -1, Mean: -2, RMS: -1, // the format's way to say that the statistics are unknown
	}
	sampled := 2
	if len(shape) == 4 {
		h.SpaceGroup, sampled = stackOfVolumes, 3
	} else if g.deep {
		h.SpaceGroup, sampled = volume, 3
	}
	data, stride := layout.Whole(voxels), int64(voxels.Type.Size)
	for i := range h.Origin {
		h.Origin[i] = float32(g.origin[i])
	}
	for i, length := range shape[:sampled] {
		h.Sampling[i], h.CellLength[i] = int32(length), float32(float64(length)*math.Abs(g.steps[i]))
		if g.steps[i] < 0 {
			data, h.Origin[i] = layout.Mirrored(data, length, stride), float32(g.origin[i]+float64(length-1)*g.steps[i])
		}
		stride *= length
	}
	h.setLabels(v, arrange.Names(m, g.axes))

	encoded, err := binary.Append(nil, binary.LittleEndian, &h)
	if err != nil {
		return nil, err
	}
	return layout.Concat(layout.Bytes(encoded), encoding.Layout(data)), nil
}

// setLabels runs the note through the labels; names too long for them are left out.
func (h *header) setLabels(v dataset.Variable, names []string) {
	note := sample.Note(v, names)
	if len(note) > len(h.Labels) {
		nameless := *v.Model
		nameless.Channels = nil
		note = sample.Note(dataset.Variable{Array: v.Array, Model: &nameless}, nil)
	}
	h.LabelsUsed = int32(intmath.CeilDiv(copy(h.Labels[:], note), labelSize))
}
