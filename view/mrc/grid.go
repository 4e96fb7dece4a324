package mrc

import (
	"errors"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
)

// A grid is an array as MRC can place it: with each axis along one of space, in the order x, y, z.
type grid struct {
	axes []int // fastest first
	deep bool  // the third axis is one of space
	// steps and origin are in ångströms. Without a known unit they are as given, for the sake of the voxel's proportions.
	// A step is 0 if unknown, and negative if the axis has to be reversed.
	steps, origin [3]float64
}

var errOblique = errors.New("the volume is turned or sheared in its space, which MRC cannot say; use data.nii or data.nrrd")

// CheckOrientation fails if MRC cannot place an array that fits it.
func CheckOrientation(m *conventions.Model) error {
	_, err := newGrid(m)
	return err
}

func newGrid(m *conventions.Model) (g grid, err error) {
	frame, err := arrange.NewFrame(m)
	if err != nil {
		return g, err
	}
	frame, _ = frame.In("angstrom")
	var directions [3]int // of each column of the frame
	for column := range directions {
		if directions[column] = directionOf(frame.Matrix, column); directions[column] < 0 || slices.Contains(directions[:column], directions[column]) {
			return g, errOblique
		}
	}
	columns := []int{0, 1, 2}
	slices.SortFunc(columns[:len(frame.Axes)], func(a, b int) int { return directions[a] - directions[b] })
	for _, column := range columns[:len(frame.Axes)] {
		g.axes = append(g.axes, frame.Axes[column])
	}
	if len(g.axes) < 2 {
		row, column := arrange.Plane(m)
		g.axes = []int{column, row}
		if len(frame.Axes) == 1 && frame.Axes[0] == row {
			columns[0], columns[1] = columns[1], columns[0]
		}
	}
	for i, column := range columns {
		if g.origin[i] = frame.Matrix[directions[column]][3]; frame.HasStep[column] && column < len(frame.Axes) {
			g.steps[i] = frame.Matrix[directions[column]][column]
		}
	}
	g.deep = len(frame.Axes) == 3
	g.axes = append(g.axes, arrange.SlowestFirst(arrange.Rest(m, g.axes...))...)
	return g, nil
}

// directionOf finds the axis of space along which a column runs, or gives -1.
func directionOf(matrix conventions.Affine, column int) int {
	const roundingOfFloat32 = 1e-6
	length := math.Hypot(math.Hypot(matrix[0][column], matrix[1][column]), matrix[2][column])
	direction := -1
	for row := range matrix {
		if math.Abs(matrix[row][column]) > roundingOfFloat32*length {
			if direction >= 0 {
				return -1
			}
			direction = row
		}
	}
	return direction
}
