package conventions

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/zarrfs/zarrfs/conventions/niftiheader"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// largestNIfTIHeader bounds a header with its extensions.
const largestNIfTIHeader = 16 << 20

var contentSeed = maphash.MakeSeed()

// readNIfTI applies the header of a NIfTI-Zarr, which outranks what OME-Zarr says of the same image.
func (r *Reader) readNIfTI(ctx context.Context, s *subject, group Member, image omeImage, level int) error {
	at := path.Join(group.Path, niftiHeader)
	nodes, err := r.Nodes(ctx, at)
	if err != nil {
		return err
	}
	var data []byte
	// Early writers kept the header among the group's attributes.
	switch encoded := cmp.Or(group.Attributes.Text(niftiHeader), group.Attributes.Object(niftiHeader).Text("base64")); {
	case nodes[0] != nil && nodes[0].Kind == tree.Array && !slices.Contains(image.levels, niftiHeader):
		data, err = r.readHeaderArray(ctx, Member{nodes[0], at})
	case encoded != "":
		data, err = base64.StdEncoding.DecodeString(encoded)
	default:
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var header *niftiheader.Header
	if err == nil {
		header, err = niftiheader.Parse(data)
	}
	if err == nil {
		if nodes, err = r.Nodes(ctx, path.Join(group.Path, image.levels[0])); err != nil {
			return err
		}
		err = s.checkVoxelCounts(header, nodes[0])
	}
	if err == nil {
		err = s.applyNIfTI(header, image, level)
	}
	if err != nil {
		s.unusable(conventionNIfTI, "the stored header cannot be used: %v", err)
	}
	return nil
}

func (r *Reader) readHeaderArray(ctx context.Context, header Member) ([]byte, error) {
	if header.Array == nil {
		return nil, header.Err
	}
	box := zarrcore.Box{Start: make([]int64, len(header.Array.Shape)), Count: slices.Clone(header.Array.Shape)}
	if header.Stored == nil && len(box.Count) > 1 {
		box.Count[0] = 1 // A stack has the header of each part, and has made sure that they mean the same.
	}
	size, ok := strided.Elements(append(slices.Clone(box.Count), int64(header.Array.Type.Size)))
	if !ok || size > largestNIfTIHeader || header.Array.Type.Variable() {
		return nil, errors.New("it is not an array of at most 16 MiB of bytes")
	}
	data, reading := make([]byte, size), zarrcore.NewReading(ctx)
	if err := reading.Read(header.Array, box, data); err != nil {
		r.record(Input{Path: header.Path, Absent: true, Expires: time.Now()}) // the next look tries again
		return nil, err
	}
	r.record(Input{Path: header.Path, Fingerprint: maphash.Bytes(contentSeed, data), Footprint: size, Expires: reading.ReadSet().Expires()})
	return data, nil
}

// checkVoxelCounts fails if a header is not that of the finest level, where the store has that level.
func (s *subject) checkVoxelCounts(h *niftiheader.Header, finest *tree.Node) error {
	for _, a := range s.Axes {
		place := 1 + int(a.Role-RoleX)
		if !a.Role.Spatial() || int64(place) > h.Dim[0] || finest == nil || finest.Array == nil || a.Stored.Axis >= len(finest.Array.Shape) {
			continue
		}
		if length := finest.Array.Shape[a.Stored.Axis]; h.Dim[place] != length {
			return fmt.Errorf("it has %d voxels along %s, but the image has %d", h.Dim[place], a.Role, length)
		}
	}
	return nil
}

func (s *subject) applyNIfTI(h *niftiheader.Header, image omeImage, level int) error {
	toFinest, err := image.indicesInFinest(level, len(s.Axes))
	if err != nil {
		return err
	}
	if s.Index(RoleX) < 0 || s.Index(RoleY) < 0 {
		return errors.New("the image has no axes x and y")
	}
	o := &Orientation{Matrix: h.Srow, Qform: h.Qform(), Unit: h.Unit(niftiheader.SpaceUnitMask), Anatomical: h.QformCode > 0 || h.SformCode > 0}
	if h.QformCode <= 0 {
		o.Qform = (&niftiheader.Fields{Pixdim: [8]float64{1, h.Pixdim[1], h.Pixdim[2], h.Pixdim[3]}}).Qform()
	}
	if h.SformCode <= 0 {
		o.Matrix = o.Qform
	}
	for row := range o.Matrix {
		if !finite(o.Matrix[row][:]...) || !finite(o.Qform[row][:]...) {
			return errors.New("its orientation is not finite")
		}
	}
	axes := slices.Clone(s.Axes)
	for i := range axes {
		a, start, step := &axes[i], toFinest.offset(i), toFinest.rows[i][i]
		place, unit := 1+int(a.Role-RoleX), o.Unit // the roles x, y, z and time are in NIfTI's order
		if a.Role == RoleTime {
			unit = h.Unit(niftiheader.TimeUnitMask)
		} else if !a.Role.Spatial() {
			continue
		}
		o = o.resampled(a.Role, start, step)
		// Without a unit of its own, the header says no more about the size of a voxel than OME-Zarr does.
		if size := decimalOf(h, h.Pixdim[place]); int64(place) <= h.Dim[0] && size > 0 && !math.IsInf(size, 0) && (unit != "" || a.Step == 0) {
			origin, _ := ConvertUnit(a.Origin, a.Unit, unit)
			a.Origin, a.Step, a.Unit = origin, size*step, unit
			if a.Role == RoleTime && h.Toffset != 0 {
				a.Origin, a.HasOrigin = decimalOf(h, h.Toffset)+start*size, true
			}
		}
	}
	// NIfTI takes a slope of 0, or one that is not finite, for none.
	if h.SclSlope != 0 && finite(h.SclSlope) {
		s.Values.Scale, s.Values.Offset = h.SclSlope, 0
		if finite(h.SclInter) {
			s.Values.Offset = h.SclInter
		}
	}
	s.Axes, s.Orientation, s.NIfTI = axes, o, h
	return nil
}

// decimalOf gives the number that was meant, such as 0.1, for the float32 in which NIfTI-1 keeps it.
func decimalOf(h *niftiheader.Header, number float64) float64 {
	if h.Version2 {
		return number
	}
	meant, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', -1, 32), 64) // it reads all that is written
	return meant
}

// indicesInFinest maps the indices of a level to those of the finest one.
func (image omeImage) indicesInFinest(level, rank int) (omeMapping, error) {
	result := identityMapping(rank)
	if level == 0 {
		return result, nil
	}
	finest, err := result.then(image.transformations(0)...)
	own, otherErr := result.then(image.transformations(level)...)
	if err = cmp.Or(err, otherErr); err != nil {
		return result, err
	}
	for i, row := range result.rows {
		row[i], row[rank] = own.rows[i][i]/finest.rows[i][i], (own.offset(i)-finest.offset(i))/finest.rows[i][i]
		if len(image.transformations(level)) == 0 || !finite(row...) {
			return result, errors.New("nothing says how this level lies in the finest one")
		}
	}
	return result, nil
}
