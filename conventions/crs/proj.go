package crs

import (
	"strconv"
	"strings"
)

const unnamed = "unknown"

// ellipsoid is the figure of the Earth. A sphere's inverse flattening is 0.
type ellipsoid struct{ semiMajor, inverseFlattening float64 }

var wgs84Ellipsoid = ellipsoid{6378137, 298.257223563}

func (e ellipsoid) proj() string {
	if e.inverseFlattening == 0 {
		return "+R=" + decimal(e.semiMajor)
	}
	return "+a=" + decimal(e.semiMajor) + " +rf=" + decimal(e.inverseFlattening)
}

var lengthUnits = map[string]float64{"m": 1, "km": 1000, "ft": 0.3048, "us-ft": 1200.0 / 3937}

// fromPROJ wraps a PROJ string in WKT, as GDAL does for a projection that WKT has no name for. Readers follow the
// string, so the figure of the Earth in the WKT around it only has to be near.
func fromPROJ(definition string) *CRS {
	parameters := map[string]string{"units": "m"}
	for word := range strings.FieldsSeq(definition) {
		name, value, _ := strings.Cut(strings.TrimPrefix(word, "+"), "=")
		parameters[name] = value
	}
	value := func(name string) float64 { f, _ := strconv.ParseFloat(parameters[name], 64); return f }
	figure := wgs84Ellipsoid
	switch a, b := max(value("a"), value("R")), value("b"); {
	case a > b && b > 0:
		figure = ellipsoid{a, a / (a - b)}
	case a > 0:
		figure = ellipsoid{a, value("rf")}
	}
	root := element("GEOGCS", quoted(unnamed),
		element("DATUM", quoted(unnamed), element("SPHEROID", quoted(unnamed), number(figure.semiMajor), number(figure.inverseFlattening))),
		element("PRIMEM", quoted(unnamed), number(value("pm"))), element("UNIT", quoted("degree"), number(radiansPerDegree)))
	c := &CRS{Kind: Geographic}
	if method := parameters["proj"]; !strings.HasPrefix(method, "lon") && !strings.HasPrefix(method, "lat") {
		if c.Kind, c.Metres = Projected, lengthUnits[parameters["units"]]; value("to_meter") > 0 {
			c.Metres = value("to_meter")
		}
		unit := element("UNIT", quoted("metre"), number(1))
		if method == "ob_tran" {
			c.Kind, c.Metres = Rotated, 0
		} else if c.Metres != 1 && c.Metres > 0 {
			unit = element("UNIT", quoted(unnamed), number(c.Metres))
		}
		root = element("PROJCS", quoted(unnamed), root, element("PROJECTION", quoted("custom_proj4")), unit)
	}
	root.children = append(root.children, element("EXTENSION", quoted("PROJ4"), quoted(definition)))
	c.WKT, c.Name, c.essence = root.String(), definition, root
	return c
}

const radiansPerDegree = 0.0174532925199433
