package conventions

import (
	"context"

	"github.com/zarrfs/zarrfs/zarrcore"
)

// Place is where on the Earth an array lies. The coordinates are those of the axes of roles x and y.
type Place struct {
	// Rotated is nil unless the grid is turned or sheared, so that neither axis has coordinates of its own.
	Rotated *Transform
}

// Transform maps a position in a raster to coordinates, in GDAL's order: x = t[0] + column*t[1] + row*t[2], and
// y = t[3] + column*t[4] + row*t[5]. The position (0, 0) is the outer corner of the first pixel.
type Transform [6]float64

// cut follows the cut of one axis. A pixel that stands for several keeps its centre.
func (p *Place) cut(a Axis, c zarrcore.Slice) *Place {
	if p == nil || p.Rotated == nil || a.Role != RoleX && a.Role != RoleY {
		return p
	}
	moved, t := *p, *p.Rotated
	for _, origin := range []int{0, 3} {
		step := &t[origin+1+int(a.Role-RoleX)]
		t[origin] += *step * (float64(c.Start) + 0.5 - float64(c.Step)/2)
		*step *= float64(c.Step)
	}
	moved.Rotated = &t
	return &moved
}

func (r *Reader) readPlace(context.Context, *subject) error { return nil }
