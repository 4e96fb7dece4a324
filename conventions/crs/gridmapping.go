package crs

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// Attributes are those in which a grid mapping variable may give its whole CRS, the most exact first.
var Attributes = []string{
	"crs_wkt", "spatial_ref", "srid", "epsg_code", "EPSG_code", "epsg", "esri_pe_string",
}

// projAttributes are less exact than CF's parameters, beside which they stand.
var projAttributes = []string{"proj4", "proj4text", "proj4_params", "proj4_string"}

// IsGridMapping reports whether these are the attributes of a grid mapping variable.
func IsGridMapping(attributes jsondoc.Object) bool {
	return attributes.Text("grid_mapping_name") != "" || attributes.Text("crs_wkt") != "" || attributes.Text("spatial_ref") != ""
}

// FromGridMapping reads a CF grid mapping variable. It gives nil if that says nothing of a CRS. A false easting is
// in the unit of the coordinates, which is so many metres.
func FromGridMapping(attributes jsondoc.Object, metres float64) (*CRS, error) {
	if c, err := FromAttributes(attributes, Attributes...); c != nil || err != nil {
		return c, err
	}
	name := attributes.Text("grid_mapping_name")
	if _, known := projections[name]; !known {
		if c, err := FromAttributes(attributes, projAttributes...); c != nil || err != nil || name == "" {
			return c, err
		}
		return nil, fmt.Errorf("the grid_mapping_name %q is not one of CF's", name)
	}
	m := gridMapping{attributes: attributes}
	definition := projections[name](&m)
	figure := m.figure()
	if name == "latitude_longitude" && figure == wgs84Ellipsoid && m.optional("longitude_of_prime_meridian") == 0 {
		return WGS84, nil
	}
	definition += " " + figure.proj() + m.term("pm", m.optional("longitude_of_prime_meridian")) +
		m.term("x_0", metres*m.optional("false_easting")) + m.term("y_0", metres*m.optional("false_northing"))
	if shift := m.list("towgs84"); len(shift) > 0 {
		definition += " +towgs84=" + strings.Trim(strings.Join(strings.Fields(fmt.Sprint(shift)), ","), "[]")
	}
	if m.err != nil {
		return nil, fmt.Errorf("%s: %w", name, m.err)
	}
	return fromPROJ("+proj=" + definition), nil
}

// FromAttributes parses the first of the named attributes that is given. It gives nil if none is.
func FromAttributes(attributes jsondoc.Object, names ...string) (*CRS, error) {
	for _, name := range names {
		if given := attributes.Value(name); given != nil && given != "" {
			c, err := Parse(given)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return c, nil
		}
	}
	return nil, nil
}

// gridMapping reads the parameters of a projection, and keeps the first error.
type gridMapping struct {
	attributes jsondoc.Object
	err        error
}

func (m *gridMapping) list(name string) (numbers []float64) {
	for _, item := range jsondoc.Items(m.attributes.Value(name)) {
		f, ok := jsondoc.Float(item)
		if !ok || math.IsNaN(f-f) {
			m.err = cmp.Or(m.err, fmt.Errorf("%s is %s, where a number is expected", name, jsondoc.Brief(item)))
		}
		numbers = append(numbers, f)
	}
	return numbers
}

func (m *gridMapping) optional(name string) float64 { return append(m.list(name), 0)[0] }

// need spells a parameter of PROJ with the value of the first of some attributes that is given.
func (m *gridMapping) need(parameter string, names ...string) string {
	for _, name := range names {
		if values := m.list(name); len(values) > 0 {
			return " +" + parameter + "=" + decimal(values[0])
		}
	}
	m.err = cmp.Or(m.err, fmt.Errorf("the attribute %s is absent", names[0]))
	return ""
}

// term spells a parameter unless it has PROJ's default of 0.
func (*gridMapping) term(parameter string, value float64) string {
	if value == 0 {
		return ""
	}
	return " +" + parameter + "=" + decimal(value)
}

// figure is WGS 84's where none is given, as it is for GDAL and pyproj.
func (m *gridMapping) figure() ellipsoid {
	a, b := cmp.Or(m.optional("earth_radius"), m.optional("semi_major_axis")), m.optional("semi_minor_axis")
	switch inverseFlattening := m.optional("inverse_flattening"); {
	case a == 0:
		return wgs84Ellipsoid
	case inverseFlattening == 0 && b > 0 && b != a:
		return ellipsoid{a, a / (a - b)}
	default:
		return ellipsoid{a, inverseFlattening}
	}
}

const (
	originLatitude  = "latitude_of_projection_origin"
	originLongitude = "longitude_of_projection_origin"
	centralMeridian = "longitude_of_central_meridian"
	originScale     = "scale_factor_at_projection_origin"
	parallel        = "standard_parallel"
	height          = "perspective_point_height"
)

func (m *gridMapping) meridian() string { return m.need("lon_0", originLongitude, centralMeridian) }

func (m *gridMapping) centre() string { return m.need("lat_0", originLatitude) + m.meridian() }

func (m *gridMapping) cone() string {
	terms := m.need("lat_1", parallel) + m.need("lat_0", originLatitude, parallel) + m.meridian()
	if parallels := m.list(parallel); len(parallels) > 0 {
		terms += " +lat_2=" + decimal(parallels[len(parallels)-1])
	}
	return terms
}

// trueScale is given as a parallel or as a factor.
func (m *gridMapping) trueScale() string {
	if len(m.list(parallel)) > 0 {
		return m.need("lat_ts", parallel)
	}
	return m.need("k_0", originScale)
}

// projections has the PROJ string, after "+proj=", for each grid mapping of CF's appendix F.
var projections = map[string]func(*gridMapping) string{
	"latitude_longitude":             func(*gridMapping) string { return "longlat" },
	"albers_conical_equal_area":      func(m *gridMapping) string { return "aea" + m.cone() },
	"lambert_conformal_conic":        func(m *gridMapping) string { return "lcc" + m.cone() },
	"azimuthal_equidistant":          func(m *gridMapping) string { return "aeqd" + m.centre() },
	"lambert_azimuthal_equal_area":   func(m *gridMapping) string { return "laea" + m.centre() },
	"orthographic":                   func(m *gridMapping) string { return "ortho" + m.centre() },
	"vertical_perspective":           func(m *gridMapping) string { return "nsper" + m.centre() + m.need("h", height) },
	"stereographic":                  func(m *gridMapping) string { return "stere" + m.centre() + m.need("k_0", originScale) },
	"lambert_cylindrical_equal_area": func(m *gridMapping) string { return "cea" + m.meridian() + m.trueScale() },
	"mercator":                       func(m *gridMapping) string { return "merc" + m.meridian() + m.trueScale() },
	"sinusoidal":                     func(m *gridMapping) string { return "sinu" + m.meridian() },
	"transverse_mercator": func(m *gridMapping) string {
		return "tmerc" + m.centre() + m.need("k_0", "scale_factor_at_central_meridian", originScale)
	},
	"polar_stereographic": func(m *gridMapping) string {
		return "stere" + m.need("lat_0", originLatitude) + m.trueScale() +
			m.need("lon_0", "straight_vertical_longitude_from_pole", originLongitude)
	},
	"oblique_mercator": func(m *gridMapping) string {
		return "omerc +gamma=0" + m.need("lat_0", originLatitude) + m.need("lonc", originLongitude) +
			m.need("alpha", "azimuth_of_central_line") + m.need("k_0", originScale)
	},
	"geostationary": func(m *gridMapping) string {
		sweep := "y"
		if strings.EqualFold(m.attributes.Text("sweep_angle_axis"), "x") || strings.EqualFold(m.attributes.Text("fixed_angle_axis"), "y") {
			sweep = "x"
		}
		return "geos +sweep=" + sweep + m.meridian() + m.need("h", height)
	},
	"rotated_latitude_longitude": func(m *gridMapping) string {
		m.need("", "grid_north_pole_longitude")
		return "ob_tran +o_proj=longlat" + m.need("o_lat_p", "grid_north_pole_latitude") +
			" +o_lon_p=" + decimal(m.optional("north_pole_grid_longitude")) + m.term("lon_0", 180+m.optional("grid_north_pole_longitude"))
	},
}
