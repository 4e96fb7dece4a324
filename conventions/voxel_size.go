package conventions

import (
	"math"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// voxelSize is what an array's own attributes say of its axes. Each list has the slowest axis first.
type voxelSize struct {
	attribute             string
	steps, origins, names []any
	units                 any // one, or a list
}

func findVoxelSize(attributes jsondoc.Object) voxelSize {
	if t := attributes.Object("transform"); t.List("scale") != nil { // OpenOrganelle
		return voxelSize{"transform", t.List("scale"), t.List("translate"), t.List("axes"), t.Value("units")}
	}
	if n5 := attributes.Object("pixelResolution"); n5 != nil {
		return n5VoxelSize(n5, attributes.Value("downsamplingFactors"))
	}
	if list := attributes.List("element_size_um"); list != nil { // ilastik and Fiji's HDF5 plugin
		return voxelSize{attribute: "element_size_um", steps: list, units: "micrometer"}
	}
	for _, name := range []string{"voxel_size", "resolution"} {
		if list := attributes.List(name); list != nil {
			units, ok := attributes.Get("units")
			if !ok {
				units = attributes.Value("unit")
			}
			return voxelSize{name, list, attributes.List("offset"), attributes.List("axis_names"), units}
		}
	}
	return voxelSize{}
}

// n5VoxelSize follows N5 Viewer, which lists x first, and centres a reduced voxel on those that it stands for.
func n5VoxelSize(resolution jsondoc.Object, downsampling any) voxelSize {
	v := voxelSize{attribute: "pixelResolution", steps: slices.Clone(resolution.List("dimensions")), units: resolution.Value("unit")}
	sizes, _ := floats(v.steps)
	if factors, ok := floats(downsampling); ok && len(factors) == len(sizes) {
		for i, size := range sizes {
			v.steps[i], v.origins = jsondoc.FromFloat(size*factors[i]), append(v.origins, jsondoc.FromFloat(size*(factors[i]-1)/2))
		}
	}
	slices.Reverse(v.steps)
	slices.Reverse(v.origins)
	return v
}

// readVoxelSize applies the attributes in which programs without a convention keep the size of a voxel, unless a
// convention has given one. A size with fewer entries than the array has axes belongs to the last that are not channels.
func (s *subject) readVoxelSize() {
	v := findVoxelSize(s.Array.Attributes)
	if len(v.steps) == 0 || s.Place != nil || slices.ContainsFunc(s.Axes, func(a Axis) bool { return a.Step != 0 }) {
		return
	}
	s.assignByNames(v.names)
	var axes, space []int
	for i, a := range s.Axes {
		if a.Role != RoleChannel || len(v.steps) == len(s.Axes) {
			axes = append(axes, i)
		}
	}
	steps, ok := floats(v.steps)
	if !ok || !finite(steps...) || len(steps) > len(axes) {
		s.unusable(conventionVoxelSize, "%s has the sizes %s, which do not fit %d axes", v.attribute, jsondoc.Brief(v.steps), len(axes))
		return
	}
	origins, ok := floats(v.origins)
	if v.origins != nil && (!ok || !finite(origins...) || len(origins) != len(steps)) {
		s.unusable(conventionVoxelSize, "the origin %s does not fit the %d sizes of %s", jsondoc.Brief(v.origins), len(steps), v.attribute)
		origins = nil
	}
	for i, axis := range axes[len(axes)-len(steps):] {
		a := &s.Axes[axis]
		if a.Role == RoleChannel || a.Coordinate != nil {
			continue
		}
		if a.Step = math.Abs(steps[i]); origins != nil {
			a.Origin, a.HasOrigin = origins[i], true
		}
		// "units" may as well be those of the values, so only lengths and times count.
		unit, _ := LookupUnit(unitAt(v.units, i, len(steps)))
		if a.Unit = unit.Name; unit.IsTime {
			s.assign(axis, RoleTime)
		} else {
			space = append(space, axis)
		}
	}
	s.assignSpace(space)
}

// assignByNames gives roles to unnamed axes by names that an attribute lists. A final "^" marks a channel axis.
func (s *subject) assignByNames(names []any) {
	if len(names) != len(s.Axes) || strings.Join(s.Names(), "") != "" {
		return
	}
	named := Model{Axes: make([]Axis, len(names))}
	for i, name := range names {
		text, _ := name.(string)
		named.Axes[i].Name = strings.TrimSuffix(text, "^")
	}
	named.assignByName()
	for i, a := range named.Axes {
		s.Axes[i].Name, s.Axes[i].Role = a.Name, a.Role
	}
}

func unitAt(units any, i, count int) string {
	if list, ok := units.([]any); ok && len(list) == count {
		units = list[i]
	}
	unit, _ := units.(string)
	return unit
}
