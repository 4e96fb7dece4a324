package conventions

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions/niftiheader"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// Picture is the part of the model that only images have.
type Picture struct {
	// Channels is nil, or has one element for each index of the channel axis: one, if that is dropped or absent.
	Channels []Channel
	// Colour is set if the channel axis holds red, green and blue, and alpha if it has a fourth index.
	Colour bool
	// Orientation is nil unless the store places the image in a space whose axes are not the array's, as NIfTI does.
	Orientation *Orientation
	// NIfTI is the header of a NIfTI-Zarr, or nil. It describes the finest level before any selection.
	NIfTI *niftiheader.Header
}

// Channel is how one index of the channel axis is named and displayed.
type Channel struct {
	Name      string
	Colour    uint32 // 0xRRGGBB
	HasColour bool
	// Min and Max are the values that are displayed as black and as the full colour.
	Min, Max float64
	HasRange bool
}

// Primaries are the colours of the channels of a colour image.
var Primaries = []uint32{0xff0000, 0x00ff00, 0x0000ff}

// Affine times the indices along the axes of roles x, y and z, and 1, is the position of that element's centre.
type Affine [3][4]float64

// Resampled is the matrix for new indices along one axis, where index i is the old start + i*step.
func (m Affine) Resampled(column int, start, step float64) Affine {
	for row := range m {
		m[row][3] += m[row][column] * start
		m[row][column] *= step
	}
	return m
}

// Orientation maps indices to positions.
type Orientation struct {
	Matrix Affine
	// Qform is the second mapping that a NIfTI header may have, usually to the scanner's space. Otherwise it is Matrix.
	Qform Affine
	Unit  string
	// Anatomical says that positions rise to the subject's right, front and top, in that order.
	Anatomical bool
}

// String gives the matrix, and the directions to which x, y and z come nearest. It is "" for no orientation.
func (o *Orientation) String() string {
	if o == nil {
		return ""
	}
	text := strings.TrimSpace(fmt.Sprintf("%.6g %s", o.Matrix, o.Unit))
	if !o.Anatomical {
		return text
	}
	var letters []byte
	for column := range o.Matrix {
		nearest := 0
		for row := range o.Matrix {
			if math.Abs(o.Matrix[row][column]) > math.Abs(o.Matrix[nearest][column]) {
				nearest = row
			}
		}
		if letters = append(letters, "RAS"[nearest]); o.Matrix[nearest][column] < 0 {
			letters[column] = "LPI"[nearest]
		}
	}
	return fmt.Sprintf("%s, %s", letters, text)
}

func (o *Orientation) resampled(role Role, start, step float64) *Orientation {
	if o == nil || !role.Spatial() {
		return o
	}
	moved, column := *o, int(role-RoleX)
	moved.Matrix, moved.Qform = o.Matrix.Resampled(column, start, step), o.Qform.Resampled(column, start, step)
	return &moved
}

// Spatial reports whether a role is x, y or z.
func (r Role) Spatial() bool { return RoleX <= r && r <= RoleZ }

// cut follows the cut of one axis.
func (p Picture) cut(a Axis, c zarrcore.Slice) Picture {
	if a.Role == RoleChannel {
		var kept []Channel
		for i := int64(0); p.Channels != nil && i < c.Count; i++ {
			kept = append(kept, p.Channels[c.Start+i*c.Step])
		}
		p.Channels, p.Colour = kept, p.Colour && c.Start == 0 && c.Step == 1 && c.Count >= 3
	}
	p.Orientation = p.Orientation.resampled(a.Role, float64(c.Start), float64(c.Step))
	return p
}

// OrientationProblem finds the reason why the store's orientation is unknown, if it has one that cannot be used. A
// format that places volumes refuses then, since its reader would take left for right without a word.
func (m *Model) OrientationProblem() (Problem, bool) {
	if i := slices.IndexFunc(m.Problems, func(p Problem) bool { return p.Convention == conventionNIfTI }); i >= 0 {
		return m.Problems[i], true
	}
	return Problem{}, false
}
