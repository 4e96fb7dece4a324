package conventions

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// Transform maps a position in a raster to coordinates, in GDAL's order: x = t[0] + column*t[1] + row*t[2], and
// y = t[3] + column*t[4] + row*t[5]. The position (0, 0) is the outer corner of the first pixel.
type Transform [6]float64

// Apply gives the coordinates of a position.
func (t Transform) Apply(column, row float64) (x, y float64) {
	return t[0] + column*t[1] + row*t[2], t[3] + column*t[4] + row*t[5]
}

// Turned reports whether rows and columns do not run along x and y.
func (t Transform) Turned() bool { return t[2] != 0 || t[4] != 0 }

func (t Transform) invertible() bool {
	area := t[1]*t[5] - t[2]*t[4]
	return area != 0 && finite(area, t[0], t[3])
}

// parseGeoTransform reads GDAL's six numbers, as text or as a list. It gives nil for none.
func parseGeoTransform(given any) (*Transform, error) {
	numbers := given
	if text, ok := given.(string); ok {
		var words []any
		for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
			words = append(words, word)
		}
		numbers = words
	}
	if n, _ := floats(numbers); len(n) == len(Transform{}) {
		return (*Transform)(n), nil
	} else if given != nil {
		return nil, fmt.Errorf("GeoTransform is %s, where six numbers are expected", jsondoc.Brief(given))
	}
	return nil, nil
}

// ErrNoGrid says that an array has no place on a regular grid.
var ErrNoGrid = errors.New("it has no place on a regular grid")

// OnMap tells from the metadata whether the array may have a place on a regular grid, or gives the reason why not.
func (m *Model) OnMap() error {
	for _, p := range m.Problems {
		if p.Convention == placeProblem {
			return fmt.Errorf("%w: %s", ErrNoGrid, p.Reason)
		}
	}
	switch {
	case m.Place == nil:
		return fmt.Errorf("%w: the store gives it neither a transform, nor coordinates of a map along two of its axes", ErrNoGrid)
	case m.Index(RoleX) < 0 || m.Index(RoleY) < 0:
		return fmt.Errorf("%w: the selection drops its x or y axis", ErrNoGrid)
	}
	return nil
}

// Grid is the transform, in the unit of the CRS, whose columns and rows are the indices along the axes of roles x and y.
// It reads their coordinates. Unless that fails, its error is an ErrNoGrid.
func (m *Model) Grid(r *zarrcore.Reading) (Transform, error) {
	if err := m.OnMap(); err != nil {
		return Transform{}, err
	}
	if m.Place.Rotated != nil {
		return *m.Place.Rotated, nil
	}
	var t Transform
	for _, role := range []Role{RoleX, RoleY} {
		a, period := m.Axes[m.Index(role)], 0.0
		if role == RoleX && m.Place.Geographic() {
			period = 360
		}
		origin, step, err := a.regular(r, period)
		if err != nil {
			return Transform{}, err
		}
		if a.Coordinate != nil {
			origin, step = origin*m.Place.Factor, step*m.Place.Factor
		}
		if role == RoleX {
			t[0], t[1] = origin-step/2, step
			continue
		}
		t[3], t[5] = origin-step/2, step
		if farthest := max(math.Abs(origin), math.Abs(origin+float64(a.Length-1)*step)); m.Place.Implied && farthest > 90+math.Abs(step) {
			return Transform{}, fmt.Errorf("%w: its latitudes reach %g", ErrNoGrid, farthest)
		}
	}
	return t, nil
}

// statedTransform is the transform of an array whose place does not depend on coordinate arrays.
func (m *Model) statedTransform() (Transform, bool) {
	x, _ := m.Find(RoleX)
	y, _ := m.Find(RoleY)
	if m.Place.Rotated != nil {
		return *m.Place.Rotated, true
	}
	return Transform{x.Origin - x.Step/2, x.Step, 0, y.Origin - y.Step/2, 0, y.Step}, x.Coordinate == nil && y.Coordinate == nil
}

// Regular gives the centre of the first element and the step, from the coordinate if the axis has one.
// If they are unknown or the coordinate is uneven, the error is an ErrNoGrid.
func (a Axis) Regular(r *zarrcore.Reading) (origin, step float64, err error) { return a.regular(r, 0) }

// unevenness is how far, in steps, a coordinate may lie from its place on a regular grid. It allows for numbers that
// were rounded to a few decimals, and not for Gaussian latitudes, which stray by a hundredth.
const unevenness = 0.005

// regular is Regular for coordinates that may wrap around at a period, unless that is 0.
func (a Axis) regular(r *zarrcore.Reading, period float64) (origin, step float64, err error) {
	uneven := fmt.Errorf("%w: the coordinates of %q are not evenly spaced", ErrNoGrid, a.Name)
	switch c := a.Coordinate; {
	case a.Length == 0 || c == nil && a.Step == 0 || c != nil && !c.Model.Values.Numeric():
		return 0, 0, fmt.Errorf("%w: the axis %q has no coordinates", ErrNoGrid, a.Name)
	case c == nil:
		return a.Origin, a.Step, nil
	case a.Length == 1:
		return a.lone(r, period, uneven)
	}
	first, err := a.Coordinate.floats(r, 0, 2)
	if err != nil {
		return 0, 0, err
	}
	last, err := a.Coordinate.floats(r, a.Length-1, 1)
	if err != nil {
		return 0, 0, err
	}
	// wrapped moves a difference by whole periods, to the one nearest to 0.
	wrapped := func(difference float64) float64 {
		if period == 0 {
			return difference
		}
		return math.Remainder(difference, period)
	}
	origin, steps := a.Coordinate.decimal(first[0]), float64(a.Length-1)
	span := a.Coordinate.decimal(last[0]) - origin
	if estimate := wrapped(first[1]-first[0]) * steps; period > 0 && a.Length > 2 {
		span += period * math.Round((estimate-span)/period)
	}
	step = span / steps
	tolerance := unevenness * math.Abs(step)
	if a.Coordinate.Array.Type.Name == "float32" {
		tolerance += min(max(math.Abs(origin), math.Abs(last[0]))*0x1p-22, math.Abs(step)/4)
	}
	const blockLength = 1 << 16
	for start := int64(0); start < a.Length; start += blockLength {
		values, err := a.Coordinate.floats(r, start, min(blockLength, a.Length-start))
		if err != nil {
			return 0, 0, err
		}
		for i, value := range values {
			if off := math.Abs(value - origin - float64(start+int64(i))*step); !(off < tolerance || math.Abs(wrapped(off)) < tolerance) {
				return 0, 0, uneven
			}
		}
	}
	// A transform that agrees with the coordinates has more digits than they do.
	if math.Abs(a.Origin-origin) < tolerance && math.Abs(a.Step-step)*steps < tolerance {
		return a.Origin, a.Step, nil
	}
	return origin, step, nil
}

// lone finds the width of a single element from the stored coordinate around it, or from a transform.
func (a Axis) lone(r *zarrcore.Reading, period float64, uneven error) (origin, step float64, err error) {
	centre, err := a.Coordinate.floats(r, 0, 1)
	if err != nil {
		return 0, 0, err
	}
	step = a.Step
	if stored := a.storedCoordinate; stored != nil && stored.Array.Shape[0] > 1 {
		_, step, err = Axis{Name: a.Name, Length: stored.Array.Shape[0], Coordinate: stored}.regular(r, period)
		step *= float64(a.Stored.Step)
	}
	if err == nil && (step == 0 || math.IsNaN(centre[0])) {
		err = uneven
	}
	return a.Coordinate.decimal(centre[0]), step, err
}

// floats reads a run of a one-dimensional array of numbers.
func (c *Companion) floats(r *zarrcore.Reading, start, count int64) ([]float64, error) {
	size := int64(c.Array.Type.Size)
	items, values := make([]byte, count*size), make([]float64, count)
	if err := r.Read(c.Array, zarrcore.Box{Start: []int64{start}, Count: []int64{count}}, items); err != nil {
		return nil, fmt.Errorf("the coordinate %s: %w", c.Name, err)
	}
	for i := range values {
		values[i] = c.Model.Values.Float(items[int64(i)*size:][:size])
	}
	return values, nil
}

// decimal is the number that a float32 was most likely rounded from: 0.1, and not 0.10000000149.
func (c *Companion) decimal(value float64) float64 {
	if c.Array.Type.Name == "float32" && !c.Model.Values.Packed() {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', -1, 32), 64)
	}
	return value
}
