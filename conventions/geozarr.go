package conventions

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions/crs"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// The attributes of GeoZarr, and the older ones of STAC that EOPF uses. rioxarray and ndpyramid also read and write "crs".
var (
	crsAttributes       = []string{"proj:wkt2", "proj:projjson", "proj:code", "proj:epsg", "crs_wkt", "crs"}
	transformAttributes = []string{"spatial:transform", "proj:transform"}
	shapeAttributes     = []string{"spatial:shape", "proj:shape"}
	boxAttributes       = []string{"spatial:bbox", "proj:bbox"}
	// ExtentAttributes are those that no longer hold once rows or columns are cut.
	ExtentAttributes = slices.Concat(transformAttributes, shapeAttributes, boxAttributes, []string{"GeoTransform"})
	placeAttributes  = slices.Concat(crsAttributes, ExtentAttributes, []string{"_CRS", "spatial:registration"})
)

// geoScope is a set of attributes that apply to an array.
type geoScope struct {
	attributes jsondoc.Object
	// inherited is set for those of a group, which may have children that are no maps.
	inherited bool
}

// geoScopes lists the attributes that apply to an array, the nearest first: its own, its parent's, and those of a
// multiscale group of which it is a level, with that level's entry.
func geoScopes(s *subject) []geoScope {
	scopes := []geoScope{{attributes: s.Array.Attributes}}
	for i, above := range s.ancestors {
		if level := levelEntry(above, s.Path); level != nil {
			// The group's own transform is that of its base level alone.
			return append(scopes, geoScope{level, true}, geoScope{above.Attributes.Without(transformAttributes...), true})
		}
		if i == 0 {
			scopes = append(scopes, geoScope{above.Attributes, true})
		}
		// An EOPF product gives its CRS at the root, for all that lies on x and y.
		if code := above.Attributes.Object("other_metadata").Value("horizontal_CRS_code"); code != nil {
			scopes = append(scopes, geoScope{jsondoc.Object{}.With("proj:code", code), true})
		}
	}
	return scopes
}

// lookUp finds the first of some attributes in the nearest scope that has any.
func lookUp(scopes []geoScope, names ...string) (string, *geoScope) {
	for i, scope := range scopes {
		for _, name := range names {
			if value := scope.attributes.Value(name); value != nil && value != "" {
				return name, &scopes[i]
			}
		}
	}
	return "", nil
}

func valueIn(scopes []geoScope, names ...string) any {
	if name, scope := lookUp(scopes, names...); scope != nil {
		return scope.attributes.Value(name)
	}
	return nil
}

// assignSpatialDimensions follows spatial:dimensions, and reports whether GeoZarr's attributes are meant for this array.
func (s *subject) assignSpatialDimensions(scopes []geoScope) (bool, error) {
	name, scope := lookUp(scopes, "spatial:dimensions", "proj:spatial_dimensions")
	if scope == nil {
		return true, nil
	}
	names := scope.attributes.List(name)
	if len(names) >= 2 && strings.Join(s.Names(), "") == "" {
		return true, nil
	}
	var axes []int
	for _, dimension := range names[max(0, len(names)-2):] {
		if axis := slices.IndexFunc(s.Axes, func(a Axis) bool { return a.Name == dimension }); axis >= 0 {
			axes = append(axes, axis)
		}
	}
	if len(axes) < 2 && !scope.inherited {
		return false, fmt.Errorf("%s is %s, and the dimensions are %q", name, jsondoc.Brief(scope.attributes.Value(name)), s.Names())
	} else if len(axes) < 2 {
		return false, nil
	}
	// The list is meant to end with y and x, but some writers follow the array's order, so telling names count first.
	if slices.Contains(roleNames[RoleX], strings.ToLower(s.Axes[axes[0]].Name)) {
		slices.Reverse(axes)
	}
	s.assign(axes[0], RoleY)
	s.assign(axes[1], RoleX)
	return true, nil
}

// readGeoZarr reads the attributes proj:* and spatial:*.
func (s *subject) readGeoZarr(p *placing, scopes []geoScope) (err error) {
	// A group's attributes do not make a map of an array whose dimensions are named as something else.
	if (s.Index(RoleX) < 0 || s.Index(RoleY) < 0) && strings.Join(s.Names(), "") != "" {
		scopes = scopes[:1]
	}
	if _, scope := lookUp(scopes, crsAttributes...); scope != nil && p.crs == nil {
		if p.crs, err = crsOf(scope.attributes); err != nil {
			return err
		}
	}
	if p.transform != nil {
		return nil
	}
	name, scope := lookUp(scopes, slices.Concat(transformAttributes, boxAttributes)...)
	if scope == nil {
		return nil
	}
	if kind := valueIn(scopes, "spatial:transform_type"); kind != nil && kind != "affine" {
		return fmt.Errorf("spatial:transform_type is %s, and only affine is read", jsondoc.Brief(kind))
	}
	s.assignLastTwo()
	x, hasX := s.Find(RoleX)
	y, hasY := s.Find(RoleY)
	if !hasX || !hasY {
		return nil
	}
	located := x.Coordinate != nil && y.Coordinate != nil
	if slices.Contains(boxAttributes, name) && located {
		return nil
	}
	p.transform, err = scope.transform(name, x.Length, y.Length, valueIn(scopes, "spatial:registration"))
	if errors.Is(err, errOtherShape) && located {
		return nil // the array was cut after the attribute was written, and its coordinates went along
	}
	return err
}

// crsOf keeps a code beside a full definition that lacks one.
func crsOf(attributes jsondoc.Object) (*crs.CRS, error) {
	full, err := crs.FromAttributes(attributes, crsAttributes...)
	if err != nil || full.Code != "" {
		return full, err
	}
	coded, err := crs.FromAttributes(attributes, "proj:code", "proj:epsg")
	if coded != nil {
		full.Code = coded.Code
	}
	return full, err
}

var errOtherShape = errors.New("it is meant for another shape")

// transform reads an attribute that holds a transform in rasterio's order, or a bounding box, whose first row is at the top.
func (g *geoScope) transform(name string, columns, rows int64, registration any) (*Transform, error) {
	if given := valueIn([]geoScope{*g}, shapeAttributes...); given != nil && !slices.Contains(boxAttributes, name) {
		if shape, _ := floats(given); len(shape) < 2 || !slices.Equal(shape[len(shape)-2:], []float64{float64(rows), float64(columns)}) {
			return nil, fmt.Errorf("%s: %w, %s, and the array has %d rows and %d columns", name, errOtherShape, jsondoc.Brief(given), rows, columns)
		}
	}
	// With node registration, the numbers refer to the centres of pixels.
	var inset float64
	if registration == "node" {
		inset = 0.5
	} else if registration != nil && registration != "pixel" {
		return nil, fmt.Errorf(`spatial:registration is %s, where "pixel" or "node" is expected`, jsondoc.Brief(registration))
	}
	var t Transform
	switch n, _ := floats(g.attributes.Value(name)); {
	case slices.Contains(transformAttributes, name) && (len(n) == 6 || len(n) == 9):
		t = Transform{n[2], n[0], n[1], n[5], n[3], n[4]}
	case slices.Contains(boxAttributes, name) && (len(n) == 4 || len(n) == 6):
		west, south, east, north := n[0], n[1], n[len(n)/2], n[len(n)/2+1]
		t = Transform{west, (east - west) / (float64(columns) - 2*inset), 0, north, 0, (south - north) / (float64(rows) - 2*inset)}
	default:
		return nil, fmt.Errorf("%s is %s, which is not the right number of numbers", name, jsondoc.Brief(g.attributes.Value(name)))
	}
	t[0], t[3] = t.Apply(-inset, -inset)
	return &t, nil
}

// PlaceAttributes are GeoZarr's attributes for what the model knows of its place, beyond what companions say.
func (m *Model) PlaceAttributes() (attributes jsondoc.Object) {
	if c := m.StatedCRS(); c != nil && m.Place.GridMapping == "" {
		if c.Code != "" {
			attributes = attributes.With("proj:code", c.Code)
		}
		if c.WKT != "" {
			attributes = attributes.With("proj:wkt2", c.WKT)
		}
	}
	if t, ok := m.statedTransform(); ok {
		var numbers []any
		for _, i := range []int{1, 2, 0, 4, 5, 3} {
			numbers = append(numbers, jsondoc.FromFloat(t[i]))
		}
		attributes = attributes.With("spatial:transform", numbers).With("spatial:registration", "pixel")
	}
	return attributes
}

// mapLevels lists the entries of a multiscale group, each with its path in "asset". There are three generations:
// GeoZarr's layout, its earlier tile matrix set, and ndpyramid's list.
func mapLevels(attributes jsondoc.Object) (entries []jsondoc.Object) {
	multiscales := attributes.Object("multiscales")
	key, listed := "asset", multiscales.List("layout")
	if listed == nil {
		key, listed = "id", multiscales.Object("tile_matrix_set").List("tileMatrices")
	}
	if limits := multiscales.Object("tile_matrix_limits"); listed == nil {
		for _, limit := range limits {
			listed = append(listed, jsondoc.Object{}.With("id", limit.Name))
		}
	}
	if list := objectsOf(attributes.List("multiscales")); len(list) > 0 && list[0].Value("axes") == nil {
		key, listed = "path", list[0].List("datasets")
	}
	for _, entry := range objectsOf(listed) {
		// Drafts of the layout said "group" or "path".
		if asset := cmp.Or(entry.Text(key), entry.Text("group"), entry.Text("path")); asset != "" {
			entries = append(entries, entry.With("asset", path.Clean(asset)))
		}
	}
	return entries
}

// levelEntry finds the entry of a multiscale group that is an array or its parent. A level that gives only its scale
// against another gets the transform that follows.
func levelEntry(group Member, array string) jsondoc.Object {
	entries := mapLevels(group.Attributes)
	for _, entry := range entries {
		if at := path.Join(group.Path, entry.Text("asset")); at == array || at == cmp.Or(tree.Parent(array), ".") {
			if _, own := lookUp([]geoScope{{attributes: entry}}, transformAttributes...); own == nil {
				if derived := derivedTransform(group.Attributes, entries, entry); derived != nil {
					return entry.With("spatial:transform", derived)
				}
			}
			return entry
		}
	}
	return nil
}

// derivedTransform follows derived_from to a level that has a transform, or to the base, which has the group's.
// It gives nil if a step shifts the grid, since writers disagree on the unit of that shift.
func derivedTransform(group jsondoc.Object, entries []jsondoc.Object, entry jsondoc.Object) []any {
	scaleX, scaleY := 1.0, 1.0
	for range entries {
		holder := []geoScope{{attributes: entry}}
		from := entry.Text("derived_from")
		if from == "" && entry.Text("asset") == entries[0].Text("asset") {
			holder = append(holder, geoScope{attributes: group})
		}
		if n, _ := floats(valueIn(holder, transformAttributes...)); len(n) >= 6 {
			var scaled []any
			for i, factor := range []float64{scaleX, scaleY, 1, scaleX, scaleY, 1} {
				scaled = append(scaled, jsondoc.FromFloat(n[i]*factor))
			}
			return scaled
		}
		scale, _ := floats(entry.Object("transform").Value("scale"))
		shift, _ := floats(entry.Object("transform").Value("translation"))
		source := slices.IndexFunc(entries, func(e jsondoc.Object) bool { return e.Text("asset") == path.Clean(from) })
		if from == "" || source < 0 || len(scale) < 2 || slices.ContainsFunc(shift, func(f float64) bool { return f != 0 }) {
			return nil
		}
		scaleY, scaleX, entry = scaleY*scale[len(scale)-2], scaleX*scale[len(scale)-1], entries[source]
	}
	return nil
}

// MapLevels gives the paths, within a GeoZarr multiscale group, of the groups or arrays that are its levels.
func MapLevels(attributes jsondoc.Object) (paths []string) {
	for _, entry := range mapLevels(attributes) {
		paths = append(paths, entry.Text("asset"))
	}
	return paths
}
