package netcdf

import (
	"slices"
	"strconv"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/netcdf/hdf5"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// variable is an array on its way to being a dataset.
type variable struct {
	dataset.Variable
	form
	// name is the one that readers see.
	name       string
	dimensions []*dimension
	dataset    *hdf5.Dataset
}

// withoutScalarAxis restores a scalar that NCZarr has stored as a list of one.
func withoutScalarAxis(a *zarrcore.Array) *zarrcore.Array {
	if slices.Equal(a.Dimensions, []string{meta.ScalarDimension}) && a.Shape[0] == 1 {
		return a.Select([]zarrcore.Slice{{Count: 1, Step: 1, Drop: true}})
	}
	return a
}

// axes are the array's, then the one that its form adds.
func (v *variable) axes() []axis {
	var axes []axis
	for i, name := range v.Array.Dimensions {
		a := axis{name: name, length: v.Array.Shape[i]}
		if name == "" {
			a.name, a.invented = "dim_"+strconv.Itoa(i), true
		}
		axes = append(axes, a)
	}
	if v.inner.length > 0 {
		axes = append(axes, v.inner)
	}
	return axes
}

func (v *variable) isCoordinate() bool {
	return len(v.dimensions) == 1 && v.dimensions[0].coordinate == v
}

// describe completes a variable's dataset, once its dimensions are settled.
func (b *builder) describe(v *variable, s *scope, path string) error {
	d := v.dataset
	d.Name, d.Type = v.name, v.item
	for _, dim := range v.dimensions {
		d.Shape, d.Unlimited = append(d.Shape, dim.length), append(d.Unlimited, dim.unlimited)
		d.Scales = append(d.Scales, dim.scale)
	}

	own := v.markMissing()
	for _, member := range v.explanation {
		own = append(own, hdf5.Attribute{Name: member.Name, Value: owner{}.value(member)})
	}
	d.Attributes = b.attributes(v.asOwner(path, own), v.Array.Attributes)
	if len(v.dimensions) > 0 {
		d.Attributes = append(d.Attributes, hdf5.Attribute{Name: "_Netcdf4Coordinates", Value: hdf5.List(idType, dimensionIDs(v.dimensions...))})
	}
	if v.isCoordinate() {
		d.Scales = nil
		d.Attributes = append(d.Attributes, v.dimensions[0].scaleAttributes(v.name)...)
	} else if s.used[v.name] != nil {
		d.Name = nonCoordinatePrefix + v.name
	}
	return b.store(v)
}

// store decides how the elements lie in the file.
func (b *builder) store(v *variable) (err error) {
	d, shape := v.dataset, v.Array.Shape
	growing := slices.Contains(d.Unlimited, true)
	switch {
	case slices.Contains(shape, 0):
		d.Chunks = &hdf5.Chunks{Shape: slices.Repeat([]int64{1}, len(d.Shape))}
	case v.measured:
		slots := shape
		if growing {
			chunks := planRows(shape, v.elementSize())
			d.Chunks, slots = v.withInnerAxis(chunks), chunks.Block
		}
		d.Content, err = b.textContent(v, slots)
	case growing && v.isSmallSelection():
		chunks := planRows(shape, v.elementSize())
		d.Chunks, d.Content = v.withInnerAxis(chunks), hdf5.Items(chunks.Arrange(shape, v.elementSize(), v.elements))
	case growing || !v.isSmallSelection() && !isRowMajor(shape, v.Array.ChunkShape, v.elementSize()):
		chunks := planChunks(shape, v.Array.ChunkShape, v.elementSize())
		d.Chunks, d.Content = v.withInnerAxis(chunks), hdf5.Items(chunks.Arrange(shape, v.elementSize(), v.elements))
	default:
		d.Content = hdf5.Items(v.elements(zarrcore.Whole(shape)))
	}
	return err
}

// isSmallSelection tells a variable that is better off without the store's chunks, whose padding could make it several
// times its size. It will most likely be read whole.
func (v *variable) isSmallSelection() bool {
	size := hdf5.Bytes(v.Array.Shape, v.elementSize())
	return 0 <= size && size <= hdf5.LittleContent && slices.ContainsFunc(slices.Concat(v.Model.Axes, v.Model.Dropped), conventions.Axis.IsCut)
}

func (v *variable) elements(box zarrcore.Box) layout.Layout {
	return layout.Convert(layout.Box(v.Array, box), v.Array.Type.Size, v.elementSize(), v.convert)
}

func (v *variable) withInnerAxis(c hdf5.Chunks) *hdf5.Chunks {
	if n := v.inner.length; n > 0 {
		c.Shape, c.Block = append(slices.Clip(c.Shape), n), append(slices.Clip(c.Block), n)
	}
	return &c
}
