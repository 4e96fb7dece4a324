// Package mrc shows arrays as MRC2014: an image, a volume, or a stack of volumes.
package mrc

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/ome"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

var modes = map[string]int32{"int8": 0, "int16": 1, "float32": 2, "complex64": 4, "uint16": 6, "float16": 12}

// spaceGroups tell the rank: a single image, a volume, a stack of volumes.
var spaceGroups = map[int]int32{2: 0, 3: 1, 4: 401}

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
	_                      [96]byte // unused, and the origin
	Magic, MachineStamp    [4]byte
	RMS                    float32
	LabelsUsed             int32
	Labels                 [labelCount * labelSize]byte
}

var format = sample.Format[int32]{
	Types: modes, LeastRank: 2, MostRank: 4, Longest: math.MaxInt32, Takes: "MRC takes integers of up to 16 bits, floats of up to 32 and complex64",
}

// Fits reports whether an array has a data.mrc.
func Fits(d *meta.Description) bool { return format.Fits(d) && sections(d.Shape) <= math.MaxInt32 }

func sections(shape []int64) int64 {
	count := int64(1)
	for _, length := range shape[:len(shape)-2] {
		count *= length
	}
	return count
}

// Build lays a variable out as MRC.
func Build(_ dataset.Context, v dataset.Variable) (layout.Layout, error) {
	encoding, err := format.Encoding(v.Array)
	if err != nil {
		return nil, err
	}
	d := &v.Array.Description
	if sections(d.Shape) > math.MaxInt32 {
		return nil, sample.Unfit(v.Array, "MRC takes at most 2^31-1 planes")
	}
	h := header{
		Mode: modes[encoding.Type.Name], SpaceGroup: spaceGroups[len(d.Shape)], Version: 20140,
		Sampling: [3]int32{1, 1, 1}, CellAngles: [3]float32{90, 90, 90}, AxisOrder: [3]int32{1, 2, 3},
		Magic: [4]byte{'M', 'A', 'P', ' '}, MachineStamp: [4]byte{0x44, 0x44},
		Min: 0, Max: -1, Mean: -2, RMS: -1, // the format's way to say that the statistics are unknown
	}
	axes, shape := ome.Axes(v), slices.Clone(d.Shape)
	slices.Reverse(axes)
	slices.Reverse(shape)
	for i := range min(len(shape), 3) {
		h.Sampling[i] = int32(shape[i])
		h.CellLength[i] = float32(float64(shape[i]) * angstroms(ome.Spatial(axes[i])))
	}
	h.Size = [3]int32{h.Sampling[0], h.Sampling[1], int32(sections(d.Shape))}
	h.setLabels(sample.Marker(d), ome.Names(axes))

	encoded, err := binary.Append(nil, binary.LittleEndian, &h)
	if err != nil {
		return nil, err
	}
	return layout.Concat(layout.Bytes(encoded), encoding.Layout(layout.Whole(v.Array))), nil
}

// angstroms is the step in the format's only unit. A step without a known unit is kept as it is, for the
// sake of the voxel's proportions.
func angstroms(axis dataset.Spacing) float64 {
	if step, ok := ome.StepIn(axis, "angstrom"); ok {
		return step
	}
	return axis.Step
}

// setLabels runs the note through the labels; names too long for them are left out.
func (h *header) setLabels(marker string, names []string) {
	note := sample.Note(marker, names)
	if len(note) > len(h.Labels) {
		note = sample.Note(marker, nil)
	}
	h.LabelsUsed = int32((copy(h.Labels[:], note) + labelSize - 1) / labelSize)
}
