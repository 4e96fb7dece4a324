package netcdf

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/zarrfs/zarrfs/view/netcdf/hdf5"
)

// axis is what an array says of one of its axes. Equal axes share a dimension.
type axis struct {
	name     string
	length   int64
	invented bool
}

type dimension struct {
	name      string
	length    int64
	id        int
	unlimited bool
	// coordinate is the variable whose dataset stands for the dimension, if there is one.
	coordinate *variable
	scale      *hdf5.Dataset
}

// scope is the dimensions that a group can use: its own, and those of its ancestors that it does not hide.
type scope struct {
	defined []*dimension
	visible map[axis]*dimension
	// used is the dimensions of the group's own variables, by name.
	used map[string]*dimension
	// taken holds every name in sight, which a made-up one must avoid.
	taken nameSet
}

// resolveDimensions gives each axis of each variable its dimension. Where one
// name has several lengths, it goes first to a coordinate of this group, then to
// an ancestor's dimension, then to the earliest variable.
func (b *builder) resolveDimensions(variables []*variable, groupNames []string, path string, parent *scope) *scope {
	s := newScope(variables, groupNames, parent)
	for _, v := range variables {
		if slices.Equal(v.Array.Dimensions, []string{v.Name}) {
			d := b.define(s, v.axes()[0], v.name)
			if len(v.axes()) == 1 {
				d.coordinate, d.scale = v, v.dataset
			}
		}
	}
	for _, v := range variables {
		for _, a := range v.axes() {
			if d := s.visible[a]; d != nil {
				s.used[d.name] = d
			}
		}
	}
	for _, v := range variables {
		for _, a := range v.axes() {
			if s.visible[a] == nil {
				name := s.nameFor(a, groupNames)
				if b.define(s, a, name); !a.invented {
					b.noteName("dimension "+path, name, a.name)
				}
			}
			v.dimensions = append(v.dimensions, s.visible[a])
		}
	}
	return s
}

func newScope(variables []*variable, groupNames []string, parent *scope) *scope {
	s := &scope{visible: map[axis]*dimension{}, used: map[string]*dimension{}, taken: nameSet{}}
	if parent != nil {
		s.visible, s.taken = maps.Clone(parent.visible), maps.Clone(parent.taken)
	}
	for _, name := range groupNames {
		s.taken[name] = true
	}
	for _, v := range variables {
		s.taken[v.name] = true
		for _, name := range v.Array.Dimensions {
			s.taken[name] = true
		}
	}
	return s
}

// nameFor names a new dimension after its axis, and after its length too if that name is not free.
func (s *scope) nameFor(a axis, groupNames []string) string {
	name := legalName(a.name)
	isUsers := !a.invented && name == a.name
	if isUsers && s.used[name] == nil && !slices.Contains(groupNames, name) {
		return name
	}
	if s.taken[name] {
		name += "_" + strconv.FormatInt(a.length, 10)
	}
	return s.taken.give(name)
}

func (b *builder) define(s *scope, a axis, name string) *dimension {
	// NetCDF has no fixed dimension of length 0.
	d := &dimension{name: name, length: a.length, id: b.dimensionCount, unlimited: a.length == 0, scale: &hdf5.Dataset{}}
	b.dimensionCount++
	maps.DeleteFunc(s.visible, func(_ axis, hidden *dimension) bool { return hidden.name == name })
	s.defined = append(s.defined, d)
	s.visible[a], s.used[name] = d, d
	return d
}

// withoutCoordinate completes the dataset, without content, that stands for a dimension.
func (d *dimension) withoutCoordinate() *hdf5.Dataset {
	*d.scale = hdf5.Dataset{
		Name: d.name, Type: hdf5.BigEndianFloat32, Shape: []int64{d.length}, Unlimited: []bool{d.unlimited},
		Attributes: d.scaleAttributes(fmt.Sprintf("This is a netCDF dimension but not a netCDF variable.%10d", d.length)),
	}
	if d.unlimited {
		d.scale.Chunks = &hdf5.Chunks{Shape: []int64{1}}
	}
	return d.scale
}

func (d *dimension) scaleAttributes(label string) []hdf5.Attribute {
	return []hdf5.Attribute{
		{Name: "CLASS", Value: hdf5.TerminatedText("DIMENSION_SCALE")},
		{Name: "NAME", Value: hdf5.TerminatedText(label)},
		{Name: "_Netcdf4Dimid", Value: hdf5.Scalar(idType, dimensionIDs(d))},
	}
}

var idType = hdf5.Integer(4, true)

func dimensionIDs(dimensions ...*dimension) (ids []byte) {
	for _, d := range dimensions {
		ids = binary.LittleEndian.AppendUint32(ids, uint32(d.id))
	}
	return ids
}
