package conventions

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// omeImage is one entry of "multiscales", in any version from 0.1 to 0.6.
type omeImage struct {
	jsondoc.Object
	levels []string
}

func omeImages(attributes jsondoc.Object) (images []omeImage) {
	for _, multiscale := range objectsOf(omeAttributes(attributes).List("multiscales")) {
		if levels := pathsOf(multiscale.List("datasets")); len(levels) > 0 {
			images = append(images, omeImage{multiscale, levels})
		}
	}
	return images
}

// omeAxis is an axis as OME-Zarr describes it.
type omeAxis struct {
	name, kind, unit string
	// direction is the anatomical one in which positions rise, such as "left-to-right".
	direction string
}

// parseOMEAxes takes objects, or the bare names of version 0.3.
func parseOMEAxes(list []any) []omeAxis {
	var axes []omeAxis
	for _, item := range list {
		object, _ := item.(jsondoc.Object)
		name, _ := item.(string)
		axes = append(axes, omeAxis{
			name: cmp.Or(name, object.Text("name")), kind: object.Text("type"), unit: cmp.Or(object.Text("unit"), object.Text("units")),
			direction: object.Object("orientation").Text("value"),
		})
	}
	return axes
}

func (image omeImage) transformations(level int) []jsondoc.Object {
	return objectsOf(objectsOf(image.List("datasets"))[level].List("coordinateTransformations"))
}

// systemName names a coordinate system of the image itself, or is "". Drafts of 0.6 have the bare name.
func systemName(reference any) string {
	if object, ok := reference.(jsondoc.Object); ok && object.Text("path") == "" {
		return object.Text("name")
	}
	name, _ := reference.(string)
	return name
}

func (image omeImage) system(name string) []omeAxis {
	for _, system := range objectsOf(image.List("coordinateSystems")) {
		if system.Text("name") == name && name != "" {
			return parseOMEAxes(system.List("axes"))
		}
	}
	return nil
}

// intrinsicSystem names the coordinate system of version 0.6 into which a level is mapped.
func (image omeImage) intrinsicSystem(level int) string {
	for _, transformation := range image.transformations(level) {
		if name := systemName(transformation.Value("output")); name != "" {
			return name
		}
	}
	if systems := objectsOf(image.List("coordinateSystems")); len(systems) == 1 {
		return systems[0].Text("name")
	}
	return ""
}

// axes are nil where none are given and the array does not have the five that versions before 0.3 imply.
func (image omeImage) axes(level, rank int) ([]omeAxis, error) {
	axes := parseOMEAxes(image.List("axes"))
	if image.List("coordinateSystems") != nil {
		if system := image.system(image.intrinsicSystem(level)); system != nil {
			axes = system
		} else if axes == nil {
			return nil, fmt.Errorf("the coordinate system %q of the level is not defined", image.intrinsicSystem(level))
		}
	}
	switch {
	case axes == nil && rank == 5:
		return parseOMEAxes([]any{"t", "c", "z", "y", "x"}), nil
	case axes != nil && len(axes) != rank:
		return nil, fmt.Errorf("the image has %d axes, but this level has %d", len(axes), rank)
	}
	return axes, nil
}

// readOMEAxes reads the names, roles, units, steps and origins of a level's axes, and reports whether it knows the axes.
func (s *subject) readOMEAxes(image omeImage, level int) bool {
	axes, err := image.axes(level, len(s.Axes))
	for i, axis := range axes {
		if other := slices.Index(s.Names(), axis.name); axis.name != "" && other >= 0 && other != i {
			err = errors.New("the image has its axes in another order than the level's dimension names")
		}
	}
	if err != nil {
		s.unusable(conventionOME, "%v", err)
		return false
	}
	s.assignOMERoles(axes)
	if err := s.readOMEGeometry(image, level, axes); err != nil {
		s.unusable(conventionOME, "%v", err)
	}
	return true
}

func (s *subject) assignOMERoles(axes []omeAxis) {
	var space []int
	for i, axis := range axes {
		s.Axes[i].Name = cmp.Or(s.Axes[i].Name, axis.name)
		named := NamedRole(axis.name)
		switch {
		case axis.kind == "time":
			s.assign(i, RoleTime)
		case axis.kind == "channel":
			s.assign(i, RoleChannel)
		case axis.kind == "space" && !named.Spatial():
			space = append(space, i)
		case named > RoleOther:
			s.assign(i, named)
		}
	}
	s.assignSpace(space)
}

// readOMEGeometry applies the level's own transformations, and then those for all levels.
func (s *subject) readOMEGeometry(image omeImage, level int, axes []omeAxis) error {
	own := image.transformations(level)
	if len(own) == 0 {
		return nil
	}
	mapping, err := identityMapping(len(s.Axes)).then(own...)
	if err != nil {
		return err
	}
	if !mapping.diagonal() {
		return errors.New("a level's own transformation may only scale and translate")
	}
	common, target := image.commonTransformations(level)
	placed, err := mapping.then(common...)
	switch {
	case err != nil && target == nil:
		return err
	case err == nil && target != nil && len(target) != len(axes):
		err = fmt.Errorf("a transformation leads from %d axes to %d", len(axes), len(target))
	case err == nil && target == nil && !placed.diagonal():
		target = axes
	}
	// Since 0.6 the intrinsic system holds by itself, whatever leads on from it.
	sameAxes := target == nil || slices.EqualFunc(axes, target, func(a, b omeAxis) bool { return a.name == b.name })
	alongAxes := err == nil && sameAxes && placed.diagonal()
	if alongAxes {
		if mapping = placed; target != nil {
			axes = target
		}
	}
	for i := range s.Axes {
		if a := &s.Axes[i]; a.Role != RoleChannel {
			a.Step, a.Origin, a.HasOrigin = mapping.rows[i][i], mapping.offset(i), mapping.translates
			if axes != nil {
				a.Unit = axes[i].unit
			}
		}
	}
	switch {
	case err != nil:
		return err
	case target != nil && !alongAxes:
		return s.orient(placed, target)
	case slices.ContainsFunc(axes, func(a omeAxis) bool { return a.direction != "" }):
		return s.orient(mapping, axes)
	}
	return nil
}

// commonTransformations gives those for all levels. In 0.6 and in SpatialData each leads to another coordinate system,
// whose axes are then given too. Where there are several such systems none is preferred, and the intrinsic one is used.
func (image omeImage) commonTransformations(level int) (common []jsondoc.Object, target []omeAxis) {
	all := objectsOf(image.List("coordinateTransformations"))
	if !slices.ContainsFunc(all, func(t jsondoc.Object) bool { return t.Value("output") != nil }) {
		return all, nil
	}
	for _, transformation := range all {
		to := parseOMEAxes(transformation.Object("output").List("axes"))
		if to == nil && systemName(transformation.Value("input")) == image.intrinsicSystem(level) {
			to = image.system(systemName(transformation.Value("output")))
		}
		if to != nil {
			common, target = append(common, transformation), to
		}
	}
	if len(common) != 1 {
		return nil, nil
	}
	return common, target
}

// anatomicalDirections gives the axis of an Orientation for each direction, counted from 1, and negative if reversed.
var anatomicalDirections = map[string]int{
	"left-to-right": 1, "right-to-left": -1, "posterior-to-anterior": 2, "anterior-to-posterior": -2,
	"inferior-to-superior": 3, "superior-to-inferior": -3,
}

// orient takes the spatial part of a mapping to some axes as the image's orientation.
func (s *subject) orient(mapping omeMapping, axes []omeAxis) error {
	target := &subject{Model: &Model{Axes: make([]Axis, len(axes))}}
	target.assignOMERoles(axes)
	o := &Orientation{Anatomical: true}
	rows := map[int]int{} // of the mapping, by those of the orientation
	for i, axis := range axes {
		if target.Axes[i].Role.Spatial() {
			o.Anatomical, o.Unit = o.Anatomical && anatomicalDirections[axis.direction] != 0, axis.unit
		}
	}
	for i, axis := range axes {
		row, factor := int(target.Axes[i].Role-RoleX), 1.0
		if !target.Axes[i].Role.Spatial() {
			continue
		} else if direction := float64(anatomicalDirections[axis.direction]); o.Anatomical {
			row, factor = int(math.Abs(direction))-1, math.Copysign(1, direction)
		}
		var ok bool
		if axis.unit != o.Unit {
			if factor, ok = ConvertUnit(factor, axis.unit, o.Unit); !ok {
				return fmt.Errorf("the units %q and %q are not both lengths", axis.unit, o.Unit)
			}
		}
		if _, taken := rows[row]; taken {
			return fmt.Errorf("two axes run along the line of %q", axis.direction)
		}
		rows[row], o.Matrix[row][3] = i, factor*mapping.offset(i)
		for j, a := range s.Axes {
			if a.Role.Spatial() {
				o.Matrix[row][a.Role-RoleX] = factor * mapping.rows[i][j]
			} else if mapping.rows[i][j] != 0 {
				return fmt.Errorf("the position depends on the axis %q, which is not one of space", a.Name)
			}
		}
	}
	// A plane lacks an axis, and its space one too. The two are paired, so that the matrix stays a mapping of volumes.
	column := 0
	for row := range o.Matrix {
		if _, taken := rows[row]; !taken {
			for column < 2 && s.Index(RoleX+Role(column)) >= 0 {
				column++
			}
			o.Matrix[row][column] = 1
			column = min(column+1, 2)
		}
	}
	o.Qform, s.Orientation = o.Matrix, o
	return nil
}
