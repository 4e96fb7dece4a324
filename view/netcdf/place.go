package netcdf

import (
	"cmp"
	"slices"
	"strconv"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/crs"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// placer says in CF's terms where the variables of one group lie, whichever convention their store uses.
type placer struct {
	variables []dataset.Variable
	index     map[string]int // of each variable, by name
	// made has the name of each coordinate and grid mapping that has been added, by what it holds.
	made map[any]string
	// lengths has those of the group's dimensions, by name; -1 if it has several.
	lengths map[string]int64
	// moved is set if a selection has cut rows or columns.
	moved bool
}

// withPlaces gives each variable on a map a coordinate for x and y that says so, and a grid mapping.
func withPlaces(g *dataset.Group) *dataset.Group {
	p := &placer{variables: slices.Clone(g.Variables), index: map[string]int{}, made: map[any]string{}, lengths: map[string]int64{}}
	for i, v := range g.Variables {
		p.index[v.Name] = i
		for axis, name := range v.Array.Dimensions {
			if known, ok := p.lengths[name]; ok && known != v.Array.Shape[axis] {
				p.lengths[name] = -1
			} else {
				p.lengths[name] = v.Array.Shape[axis]
			}
		}
	}
	for i, v := range g.Variables {
		if v.Model.Place != nil {
			p.variables[i] = p.place(v)
		}
	}
	result := *g
	if result.Variables = p.variables; p.moved {
		result.Attributes = g.Attributes.Without(conventions.ExtentAttributes...)
	}
	return &result
}

func (p *placer) place(v dataset.Variable) dataset.Variable {
	place := v.Model.Place
	x, _ := v.Model.Find(conventions.RoleX)
	y, _ := v.Model.Find(conventions.RoleY)
	if place.GridMapping == "" && v.Model.StatedCRS() != nil {
		v = withMapAxesLast(v)
	}
	if place.Rotated != nil {
		v = p.addRotatedCoordinates(v, x, y)
	} else {
		v = p.placeAxis(p.placeAxis(v, y), x)
	}
	mapping, stored := p.index[place.GridMapping]
	// Transforms in attributes would now misplace the pixels. GDAL also takes a NetCDF file's rows from the bottom up,
	// unless a coordinate says otherwise, and so misreads a rotated transform.
	if x.IsCut() || y.IsCut() || place.Rotated != nil {
		p.moved = p.moved || x.IsCut() || y.IsCut()
		if stored {
			p.variables[mapping] = p.variables[mapping].WithoutAttributes("GeoTransform")
		}
		if x.IsCut() || y.IsCut() {
			v = v.WithoutAttributes(conventions.ExtentAttributes...)
		}
	}
	otherUnit := place.Factor != 1 && x.Coordinate != nil && conventions.MetresIn(x.Unit) > 0
	switch {
	case place.CRS == nil || place.Implied:
	case otherUnit && place.CRS.WKT == "":
		return v // A bare code cannot be put in another unit, and no place is better than a wrong one.
	case place.GridMapping == "":
		v = v.WithAttribute("grid_mapping", p.addGridMapping(place.CRS))
	case v.Array.Attributes.Value("grid_mapping") == nil:
		v = v.WithAttribute("grid_mapping", place.GridMapping)
	}
	if stored && !crs.IsGridMapping(p.variables[mapping].Array.Attributes) {
		p.variables[mapping] = withDefaults(p.variables[mapping], gridMappingAttributes(place.CRS))
	}
	if otherUnit {
		p.stateUnit(v, x, y)
	}
	return v
}

// stateUnit tells GDAL of coordinates in another unit than the CRS's, and leaves their numbers as they are. From CF's
// parameters GDAL makes a CRS in kilometres if they are spelt "km". But it takes WKT to the letter, so its own
// attribute, which it prefers to CF's, gets the CRS in the unit of the coordinates.
func (p *placer) stateUnit(v dataset.Variable, x, y conventions.Axis) {
	for _, a := range []conventions.Axis{x, y} {
		if i, ok := p.index[a.Name]; ok && conventions.MetresIn(a.Unit) > 1 {
			p.variables[i] = p.variables[i].WithAttribute("units", "km")
		}
	}
	system := v.Model.Place.CRS
	converted := system.WKTIn(conventions.MetresIn(x.Unit))
	i, ok := p.index[cmp.Or(v.Model.Place.GridMapping, v.Array.Attributes.Text("grid_mapping"))]
	if !ok || converted == "" {
		return
	}
	if given := p.variables[i].Array.Attributes; given.Text("crs_wkt") != "" || given.Text("spatial_ref") != "" {
		mapping := withDefaults(p.variables[i], jsondoc.Object{}.With("crs_wkt", system.WKT))
		p.variables[i] = mapping.WithAttribute("spatial_ref", converted)
	}
}

// withMapAxesLast puts y and x last, since GDAL takes the last two axes for them whatever they are.
func withMapAxesLast(v dataset.Variable) dataset.Variable {
	x, y, misplaced := mapAxes(v.Model)
	if !misplaced {
		return v
	}
	var order []int
	for axis := range v.Model.Axes {
		if axis != x && axis != y {
			order = append(order, axis)
		}
	}
	return v.Transpose(append(order, y, x))
}

// mapAxes finds x and y, and reports whether both are there without being the last two axes.
func mapAxes(m *conventions.Model) (x, y int, misplaced bool) {
	x, y = m.Index(conventions.RoleX), m.Index(conventions.RoleY)
	return x, y, x >= 0 && y >= 0 && (x != len(m.Axes)-1 || y != x-1)
}

// warnOfMapOrder names the first map that GDAL would misplace. One that follows CF keeps its stored order, since
// programs that index it by position rely on that.
func warnOfMapOrder(log *zap.Logger, g *dataset.Group) {
	for _, v := range g.Variables {
		if _, _, misplaced := mapAxes(v.Model); misplaced && v.Model.Place != nil {
			log.Warn("GDAL misplaces a NetCDF variable whose last axes are not y and x; give it data.geo.tif", zap.String("variable", v.Name))
			return
		}
	}
}

// placeAxis completes the coordinate of an axis, or makes one from its origin and step.
func (p *placer) placeAxis(v dataset.Variable, a conventions.Axis) dataset.Variable {
	attributes := coordinateAttributes(v.Model.Place, a)
	if a.Coordinate != nil {
		// Longitude and latitude are left as they are, since programs know them by the signs that we do.
		told := v.Model.Place.GridMapping != "" && conventions.CoordinateRole(&a.Coordinate.Array.Description) == a.Role
		if i, ok := p.index[a.Name]; ok && !told && v.Model.StatedCRS() != nil {
			p.variables[i] = withDefaults(p.variables[i], attributes)
		}
		// GDAL unpacks a coordinate only if it has both attributes.
		if i, ok := p.index[a.Name]; ok && a.Coordinate.Model.Values.Packed() {
			p.variables[i] = withDefaults(p.variables[i], jsondoc.Object{}.With("scale_factor", jsondoc.FromFloat(1)).With("add_offset", jsondoc.FromFloat(0)))
		}
		return v
	}
	axis := v.Model.Index(a.Role)
	wanted := cmp.Or(a.Name, a.Role.String())
	type key struct {
		name         string
		length       int64
		origin, step float64
		dropped      bool
	}
	// Where a dimension's name stands for several grids, as in a pyramid, each gets a dimension of its own.
	name := p.add(key{wanted, a.Length, a.Origin, a.Step, axis < 0}, wanted, a.Length, func(name string) *zarrcore.Array {
		coordinate := zarrcore.Progression(name, a.Length, a.Origin, a.Step)
		if axis < 0 {
			coordinate = coordinate.Select([]zarrcore.Slice{{Count: 1, Step: 1, Drop: true}})
		}
		return withAttributes(coordinate, attributes)
	})
	if axis < 0 {
		return withCoordinate(v, name)
	}
	return withDimension(v, axis, name)
}

// addRotatedCoordinates gives a grid that is turned the two-dimensional coordinates that CF needs for it.
func (p *placer) addRotatedCoordinates(v dataset.Variable, x, y conventions.Axis) dataset.Variable {
	t := *v.Model.Place.Rotated
	var dimensions []string
	var cuts []zarrcore.Slice
	for _, a := range []conventions.Axis{y, x} {
		axis, name := v.Model.Index(a.Role), cmp.Or(a.Name, a.Role.String())
		if axis >= 0 {
			v = withDimension(v, axis, name)
		}
		dimensions, cuts = append(dimensions, name), append(cuts, zarrcore.Slice{Count: a.Length, Step: 1, Drop: axis < 0})
	}
	type key struct {
		role       conventions.Role
		transform  conventions.Transform
		rows, cols int64
		y, x       string
	}
	for i, a := range []conventions.Axis{x, y} {
		origin, across, down := t[3*i], t[3*i+1], t[3*i+2]
		v = withCoordinate(v, p.add(key{a.Role, t, y.Length, x.Length, dimensions[0], dimensions[1]}, a.Role.String()+"c", -1, func(string) *zarrcore.Array {
			plane := zarrcore.Ramp(dimensions, []int64{y.Length, x.Length}, origin+across/2+down/2, []float64{down, across})
			return withAttributes(plane.Select(cuts), coordinateAttributes(v.Model.Place, conventions.Axis{Role: a.Role}).Without("axis"))
		}))
	}
	return v
}

func (p *placer) addGridMapping(system *crs.CRS) string {
	return p.add([2]string{system.Code, system.WKT}, "crs", -1, func(string) *zarrcore.Array {
		t := dtype.Named("int32")
		d := meta.Description{Shape: []int64{}, ChunkShape: []int64{}, Type: t, Fill: t.Zero(), Attributes: gridMappingAttributes(system)}
		return zarrcore.FromBytes(d, t.Zero())
	})
}

// add makes a variable, unless an equal one has been made, and gives its name. That may be a dimension's only if all
// that have the dimension have this length.
func (p *placer) add(key any, wanted string, length int64, build func(name string) *zarrcore.Array) string {
	if name, ok := p.made[key]; ok {
		return name
	}
	name := wanted
	for n := 1; ; n++ {
		_, taken := p.index[name]
		if known, isDimension := p.lengths[name]; !taken && (!isDimension || known == length && length >= 0) {
			break
		}
		name = wanted + "_" + strconv.Itoa(n)
	}
	p.made[key], p.index[name] = name, len(p.variables)
	p.variables = append(p.variables, dataset.NewVariable(name, build(name), nil))
	return name
}

// gridMappingAttributes give a bare code as srid, since GDAL takes only WKT from crs_wkt. It ignores srid beside a
// grid_mapping_name, and then assumes WGS 84.
func gridMappingAttributes(system *crs.CRS) (attributes jsondoc.Object) {
	if system.Kind == crs.Geographic && (system.WKT != "" || system.Equal(crs.WGS84)) {
		attributes = attributes.With("grid_mapping_name", "latitude_longitude")
	}
	if system.WKT == "" {
		return attributes.With("srid", system.Code)
	}
	return attributes.With("crs_wkt", system.WKT)
}

func coordinateAttributes(place *conventions.Place, a conventions.Axis) jsondoc.Object {
	i := a.Role - conventions.RoleX
	name, unit := [...]string{projectedX, "projection_y_coordinate"}[i], a.Unit
	switch {
	case place.Geographic():
		name, unit = [...]string{"longitude", "latitude"}[i], [...]string{"degrees_east", "degrees_north"}[i]
	case place.CRS != nil && place.CRS.Kind == crs.Rotated:
		name, unit = [...]string{"grid_longitude", "grid_latitude"}[i], "degrees"
	case place.CRS != nil && place.CRS.Metres == 1:
		unit = "m"
	}
	attributes := jsondoc.Object{}.With("axis", [...]string{"X", "Y"}[i]).With("standard_name", name)
	if unit != "" {
		attributes = attributes.With("units", unit)
	}
	return attributes
}

// withDefaults adds the attributes that a variable lacks.
func withDefaults(v dataset.Variable, attributes jsondoc.Object) dataset.Variable {
	for name, value := range attributes.All() {
		if v.Array.Attributes.Value(name) == nil {
			v = v.WithAttribute(name, value)
		}
	}
	return v
}

func withAttributes(a *zarrcore.Array, attributes jsondoc.Object) *zarrcore.Array {
	d := a.Description
	d.Attributes = attributes
	return a.Described(d)
}

func withDimension(v dataset.Variable, axis int, name string) dataset.Variable {
	d := v.Array.Description
	d.Dimensions = slices.Clone(d.Dimensions)
	d.Dimensions[axis] = name
	v.Array = v.Array.Described(d)
	return v
}
