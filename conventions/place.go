package conventions

import (
	"context"
	"fmt"
	"hash/crc32"
	"path"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions/crs"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// Place is where on the Earth an array lies. The coordinates are those of its axes of roles x and y.
type Place struct {
	// CRS is nil if the store gives a map's coordinates and not their system.
	CRS *crs.CRS
	// Implied is set if the CRS follows from nothing but the coordinates' being longitude and latitude.
	Implied bool
	// GridMapping names the companion that gives the CRS, if one does.
	GridMapping string
	// Factor turns coordinates into the unit of the CRS, as from kilometres or a satellite's scan angles to metres.
	Factor float64
	// Rotated is nil unless the grid is turned or sheared, so that neither axis has coordinates of its own.
	Rotated *Transform
	// Spelling is the same for two places that the same attributes state.
	Spelling uint32
}

// Geographic reports whether the coordinates are true longitude and latitude.
func (p *Place) Geographic() bool { return p.CRS != nil && p.CRS.Kind == crs.Geographic }

// cut follows the cut of one axis. A pixel that stands for several keeps its centre.
func (p *Place) cut(a Axis, c zarrcore.Slice) *Place {
	if p == nil || p.Rotated == nil || a.Role != RoleX && a.Role != RoleY {
		return p
	}
	moved, t := *p, *p.Rotated
	for _, origin := range []int{0, 3} {
		step := &t[origin+1+int(a.Role-RoleX)]
		t[origin] += *step * (float64(c.Start) + 0.5 - float64(c.Step)/2)
		*step *= float64(c.Step)
	}
	moved.Rotated = &t
	return &moved
}

// placeProblem is the convention of a Problem that leaves an array without a place.
const placeProblem = "place"

// placing is what the conventions say of an array's place.
type placing struct {
	crs         *crs.CRS
	transform   *Transform
	gridMapping *Companion
}

// readPlace asks CF first, as xarray does, and then the other conventions for what is still unknown.
func (s *subject) readPlace() {
	if len(s.Axes) < 2 {
		return
	}
	if place, err := s.findPlace(geoScopes(s)); err != nil {
		s.unusable(placeProblem, "%v", err)
	} else {
		s.Place = place
	}
}

// statesPlace reports whether any attribute may give the array a CRS or a transform.
func (r *Reader) statesPlace(ctx context.Context, s *subject) (bool, error) {
	if len(s.Axes) < 2 {
		return false, nil
	}
	if _, found := lookUp(geoScopes(s), placeAttributes...); found != nil || s.Array.Attributes.Value("grid_mapping") != nil {
		return true, nil
	}
	var coordinates []reference
	for _, target := range References(s.Array.Attributes, "coordinates") {
		coordinates = append(coordinates, reference{s.Path, "coordinates", target})
	}
	found, err := r.resolve(ctx, s, coordinates[:min(len(coordinates), maxReferences)])
	return slices.ContainsFunc(found, func(m Member) bool { return m.Node != nil && crs.IsGridMapping(m.Attributes) }), err
}

func (s *subject) findPlace(scopes []geoScope) (*Place, error) {
	if applies, err := s.assignSpatialDimensions(scopes); err != nil {
		return nil, err
	} else if !applies {
		scopes = scopes[:1]
	}
	s.assignByName()
	var p placing
	for _, read := range []func(*placing, []geoScope) error{s.readGridMapping, s.readGeoZarr, s.readGDAL} {
		if err := read(&p, scopes); err != nil {
			return nil, err
		}
	}
	if p.transform != nil {
		s.assignLastTwo()
	}
	if s.Index(RoleX) < 0 || s.Index(RoleY) < 0 {
		return nil, nil
	}
	x, y := &s.Axes[s.Index(RoleX)], &s.Axes[s.Index(RoleY)]
	for _, c := range s.Companions {
		// A transform may be stale, so it never stands in for coordinates that are unreadable or that vary, as in a stack.
		if c.Name == x.Name && x.Coordinate == nil || c.Name == y.Name && y.Coordinate == nil {
			return nil, nil
		}
	}
	place := &Place{CRS: p.crs, Factor: 1, Spelling: spelling(scopes, p.gridMapping)}
	if p.gridMapping != nil {
		place.GridMapping = p.gridMapping.Name
	}
	if err := place.takeTransform(p.transform, x, y); err != nil {
		return nil, err
	}
	located := func(a *Axis) bool { return a.Coordinate != nil && a.Coordinate.Model.Values.Numeric() }
	switch degrees := isLongitude(*x) && isLatitude(*y); {
	case p.transform == nil && (!located(x) || !located(y)):
		return nil, nil
	case degrees && p.crs == nil:
		place.CRS, place.Implied = crs.WGS84, true
	case degrees && p.crs.Kind == crs.Unknown:
		known := *p.crs
		known.Kind, place.CRS = crs.Geographic, &known
	case p.crs == nil && p.transform == nil && standardName(*x) != "projection_x_coordinate":
		return nil, nil
	case !degrees && p.transform == nil && place.Geographic() && s.hasCurvilinearCoordinates():
		return nil, nil // x and y only count the cells
	}
	return place, place.takeUnit(*x, *y, p.gridMapping)
}

func spelling(scopes []geoScope, gridMapping *Companion) uint32 {
	var values []any
	if gridMapping != nil {
		values = append(values, gridMapping.Array.Attributes.Value("GeoTransform"))
	}
	for _, scope := range scopes {
		for _, name := range placeAttributes {
			values = append(values, scope.attributes.Value(name))
		}
	}
	return crc32.ChecksumIEEE(jsondoc.Marshal(values))
}

// assignLastTwo takes the last two axes, before any colours, for rows and columns, as a transform does if nothing says otherwise.
func (s *subject) assignLastTwo() {
	last := len(s.Axes) - 1
	if a := s.Axes[last]; last >= 2 && (a.Role == RoleChannel || s.endsInColours()) {
		last--
	}
	if s.Index(RoleX) < 0 && s.Index(RoleY) < 0 && s.Axes[last].Role == RoleOther && s.Axes[last-1].Role == RoleOther {
		s.assign(last, RoleX)
		s.assign(last-1, RoleY)
	}
}

func (p *Place) takeTransform(t *Transform, x, y *Axis) error {
	switch {
	case t == nil:
	case !t.invertible():
		return fmt.Errorf("the transform %v gives its pixels no area", *t)
	case t.Turned():
		p.Rotated = t
	default:
		x.Origin, x.Step, x.HasOrigin = t[0]+t[1]/2, t[1], true
		y.Origin, y.Step, y.HasOrigin = t[3]+t[5]/2, t[5], true
	}
	return nil
}

// takeUnit relates the unit of the coordinates to that of the CRS.
func (p *Place) takeUnit(x, y Axis, gridMapping *Companion) error {
	unit := strings.ToLower(x.Unit)
	switch metres := MetresIn(unit); {
	case p.CRS == nil || unit == "":
	case metres != MetresIn(y.Unit) && y.Unit != "":
		return fmt.Errorf("x is in %q, and y in %q", x.Unit, y.Unit)
	case p.CRS.Kind == crs.Geographic && metres > 0, p.CRS.Kind == crs.Projected && strings.HasPrefix(unit, "degree"):
		return fmt.Errorf("coordinates in %q do not fit the CRS %s", x.Unit, p.CRS)
	case strings.HasPrefix(unit, "rad") && p.CRS.Kind == crs.Projected && gridMapping != nil:
		// A geostationary satellite's scan angles, times its height, are the projection's metres.
		if p.Factor, _ = jsondoc.Float(gridMapping.Array.Attributes.Value("perspective_point_height")); p.Factor <= 0 {
			return fmt.Errorf("coordinates in %q need a perspective_point_height", x.Unit)
		}
	case metres > 1 && p.CRS.Metres == 0: // no registered system counts in kilometres
		p.Factor = metres
	case metres > 0 && p.CRS.Metres > 0:
		p.Factor = metres / p.CRS.Metres
	}
	return nil
}

// MetresIn gives 0 for any unit but the metric ones of maps. Feet are of several lengths, and only the CRS tells which.
func MetresIn(unit string) float64 {
	switch strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(unit), "metre", "meter"), "s") {
	case "m", "meter":
		return 1
	case "km", "kilometer":
		return 1000
	}
	return 0
}

func standardName(a Axis) string {
	if a.Coordinate == nil {
		return ""
	}
	return a.Coordinate.Array.Attributes.Text("standard_name")
}

func isLongitude(a Axis) bool { return isAngle(a, "longitude", eastUnits) }

func isLatitude(a Axis) bool { return isAngle(a, "latitude", northUnits) }

// isAngle follows CF, and where that is silent the name, in full or as its first three letters.
func isAngle(a Axis, word string, units []string) bool {
	name, unit := strings.ToLower(a.Name), strings.ToLower(a.Unit)
	inDegrees := unit == "" || strings.HasPrefix(unit, "deg")
	switch standard := standardName(a); {
	case a.Coordinate == nil:
		return false
	case standard != "":
		return standard == word && inDegrees
	default:
		return slices.Contains(units, unit) && name != "r"+word[:3] || inDegrees && (name == word || name == word[:3])
	}
}

func (s *subject) hasCurvilinearCoordinates() bool {
	return slices.ContainsFunc(s.Companions, func(c Companion) bool {
		return c.Auxiliary && c.Array != nil && len(c.Array.Shape) > 1 && isLongitude(Axis{Name: c.Name, Unit: c.Model.Values.Unit, Coordinate: &c})
	})
}

// findGridMapping gives the companion that holds the CRS of the axes, or nil.
func (s *subject) findGridMapping() (*Companion, error) {
	names := References(s.Array.Attributes, "grid_mapping")
	if len(names) == 0 {
		// xarray often loses the attribute, and keeps rioxarray's variable among the coordinates.
		for i, c := range s.Companions {
			if c.Auxiliary && c.Array != nil && crs.IsGridMapping(c.Array.Attributes) {
				return &s.Companions[i], nil
			}
		}
		return nil, nil
	}
	// In "crs1: lat lon crs2: x y", the mapping that counts is the one that lists the axes.
	chosen, text := names[0], strings.ReplaceAll(s.Array.Attributes.Text("grid_mapping"), " :", ":")
	x, _ := s.Find(RoleX)
	for current, i := chosen, 0; i < len(names); i++ {
		if slices.Contains(strings.Fields(strings.ReplaceAll(text, ":", ": ")), names[i]+":") {
			current = names[i]
		} else if names[i] == x.Name {
			chosen = current
		}
	}
	if c := s.Companion(path.Base(chosen)); c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("the grid mapping %q cannot be read", chosen)
}

// readGridMapping reads CF's grid mapping, with the transform that GDAL and rioxarray add to it.
func (s *subject) readGridMapping(p *placing, scopes []geoScope) error {
	c, err := s.findGridMapping()
	if c == nil {
		// Another convention may still give the CRS in full.
		if _, holder := lookUp(scopes, crsAttributes...); holder != nil {
			return nil
		}
		return err
	}
	x, _ := s.Find(RoleX)
	if p.crs, err = crs.FromGridMapping(c.Array.Attributes, max(1, MetresIn(x.Unit))); err == nil {
		p.transform, err = parseGeoTransform(c.Array.Attributes.Value("GeoTransform"))
	}
	if err != nil {
		return fmt.Errorf("the grid mapping /%s: %w", c.Path, err)
	}
	if p.crs != nil {
		p.gridMapping = c
	}
	return nil
}

// readGDAL reads the attribute _CRS of GDAL's own stores.
func (s *subject) readGDAL(p *placing, _ []geoScope) (err error) {
	given := s.Array.Attributes.Value("_CRS")
	if p.crs != nil || given == nil {
		return nil
	}
	forms, _ := given.(jsondoc.Object)
	if p.crs, err = crs.FromAttributes(forms, "wkt", "projjson", "url"); p.crs == nil && err == nil {
		p.crs, err = crs.Parse(given)
	}
	if err != nil {
		return fmt.Errorf("_CRS: %w", err)
	}
	// GDAL names the dimensions X and Y, which gives them their roles. Other writers leave that to the order.
	s.assignLastTwo()
	return nil
}
