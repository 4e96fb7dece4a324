package conventions

import "github.com/zarrfs/zarrfs/zarrcore"

// Picture is the part of the model that only images have.
type Picture struct {
	// Channels is nil, or has one element for each index of the channel axis: one, if that is dropped or absent.
	Channels []Channel
	// Colour is set if the channel axis holds red, green and blue, and alpha if it has a fourth index.
	Colour bool
	// Orientation is nil unless the store places the image in a space of its own, as NIfTI does.
	Orientation *Orientation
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

// Orientation maps indices to positions.
type Orientation struct {
	// Matrix times the indices along the axes of roles x, y and z, and 1, is the position of that element's centre.
	Matrix [3][4]float64
	Unit   string
	// Header is the NIfTI header that the store holds, if any. It describes the array before any selection.
	Header []byte
}

// cut follows the cut of one axis.
func (p Picture) cut(a Axis, c zarrcore.Slice) Picture {
	switch {
	case a.Role == RoleChannel:
		var kept []Channel
		for i := int64(0); p.Channels != nil && i < c.Count; i++ {
			kept = append(kept, p.Channels[c.Start+i*c.Step])
		}
		p.Channels, p.Colour = kept, p.Colour && c.Start == 0 && c.Step == 1 && c.Count >= 3
	case p.Orientation != nil && RoleX <= a.Role && a.Role <= RoleZ:
		moved, column := *p.Orientation, a.Role-RoleX
		for row := range moved.Matrix {
			moved.Matrix[row][3] += moved.Matrix[row][column] * float64(c.Start)
			moved.Matrix[row][column] *= float64(c.Step)
		}
		p.Orientation = &moved
	}
	return p
}
