package nifti

import (
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/niftiheader"
	"github.com/zarrfs/zarrfs/view/arrange"
)

// nearestUnit chooses, from NIfTI's three units of a kind, the largest that is not larger than a given one.
func nearestUnit(unit string, largestFirst ...string) string {
	for _, candidate := range largestFirst {
		if size, _ := conventions.ConvertUnit(1, unit, candidate); size >= 1 {
			return candidate
		}
	}
	return largestFirst[len(largestFirst)-1]
}

// setSpace writes the voxel size, and the same mapping as both of NIfTI's forms. Without one, readers would put the
// volume's centre at the origin, and mirror it.
func setSpace(h *niftiheader.Header, frame arrange.Frame) {
	const alignedToSomeSpace = 2
	if !slices.Contains(frame.HasStep[:], true) {
		return
	}
	frame, converted := frame.In(nearestUnit(frame.Unit, "meter", "millimeter", "micrometer"))
	if converted {
		h.XYZTUnits |= niftiheader.Units[frame.Unit]
	}
	h.Srow, h.SformCode = frame.Matrix, alignedToSomeSpace
	if h.SetQform(frame.Matrix) {
		h.QformCode = alignedToSomeSpace
	}
}

func setTime(h *niftiheader.Header, m *conventions.Model) {
	t, _ := m.Find(conventions.RoleTime)
	if t.Step == 0 {
		return
	}
	unit := nearestUnit(t.Unit, "second", "millisecond", "microsecond")
	h.Pixdim[1+timePlace], h.Toffset = math.Abs(t.Step), t.Origin
	if step, ok := conventions.ConvertUnit(math.Abs(t.Step), t.Unit, unit); ok {
		h.Pixdim[1+timePlace], h.XYZTUnits = step, h.XYZTUnits|niftiheader.Units[unit]
		h.Toffset, _ = conventions.ConvertUnit(t.Origin, t.Unit, unit)
	}
}

// followSelection changes what a level or a selection makes untrue in a stored header, and nothing else.
func followSelection(h *niftiheader.Header, m *conventions.Model, frame arrange.Frame) {
	stored := m.NIfTI
	if h.SformCode > 0 {
		h.Srow = frame.Matrix
	}
	// Without a qform, the frame's is the voxel size alone.
	qform := stored.Fields
	if h.QformCode <= 0 {
		qform = niftiheader.Fields{Pixdim: [8]float64{1, h.Pixdim[1], h.Pixdim[2], h.Pixdim[3]}}
	}
	if frame.Qform != qform.Qform() {
		qform.SetQform(frame.Qform)
		copy(h.Pixdim[1:1+timePlace], qform.Pixdim[1:])
		if h.QformCode > 0 {
			h.Pixdim[0], h.Quatern, h.Qoffset = qform.Pixdim[0], qform.Quatern, qform.Qoffset
		}
	}
	if t, ok := m.Find(conventions.RoleTime); ok && stored.Dim[0] > timePlace {
		h.Toffset += float64(t.Stored.At(0)) * h.Pixdim[1+timePlace]
		if h.Pixdim[1+timePlace] *= float64(t.Stored.Step); t.Stored.IsPicked() {
			h.Pixdim[1+timePlace] = 0 // The volumes are no longer evenly spaced.
		}
	}
	// The order in which the slices were acquired is that of the whole volume.
	for place := range timePlace {
		if place >= len(frame.Axes) && stored.Dim[0] > int64(place) || place < len(frame.Axes) && m.Axes[frame.Axes[place]].Length != stored.Dim[1+place] {
			h.SliceCode, h.SliceStart, h.SliceEnd, h.SliceDuration, h.DimInfo = 0, 0, 0, 0, 0
		}
	}
}
