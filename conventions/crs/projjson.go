package crs

import (
	"fmt"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// fromJSON translates PROJJSON to WKT 2, which it mirrors member by member.
func fromJSON(o jsondoc.Object) (*CRS, error) {
	root := jsonCRS(o, "")
	if root == nil {
		if id := jsonID(o); id != nil {
			return FromCode(id.text(0), id.text(1)), nil
		}
		return nil, fmt.Errorf("the PROJJSON, of type %q, is not a complete geographic or projected system", o.Text("type"))
	}
	return fromWKT(root, root.String())
}

// jsonCRS gives nil for what it cannot translate. The prefix is "BASE" for a system that another is derived from.
func jsonCRS(o jsondoc.Object, prefix string) *node {
	name, system := quoted(o.Text("name")), o.Object("coordinate_system")
	var n *node
	switch kind := o.Text("type"); {
	case kind == "CompoundCRS" && len(o.List("components")) > 0:
		horizontal, _ := o.List("components")[0].(jsondoc.Object)
		return jsonCRS(horizontal, prefix)
	case kind == "BoundCRS":
		source, target := jsonCRS(o.Object("source_crs"), ""), jsonCRS(o.Object("target_crs"), "")
		shift := jsonOperation("ABRIDGEDTRANSFORMATION", o.Object("transformation"))
		if source == nil || target == nil || shift == nil {
			return nil
		}
		return element("BOUNDCRS", element("SOURCECRS", source), element("TARGETCRS", target), shift)
	case kind == "ProjectedCRS" || kind == "DerivedGeographicCRS":
		keywords := map[string][2]string{"ProjectedCRS": {"PROJCRS", "CONVERSION"}, "DerivedGeographicCRS": {"GEOGCRS", "DERIVINGCONVERSION"}}[kind]
		base, conversion := jsonCRS(o.Object("base_crs"), "BASE"), jsonOperation(keywords[1], o.Object("conversion"))
		if base == nil || conversion == nil {
			return nil
		}
		n = element(keywords[0], name, base, conversion)
	default:
		datum := o.Object("datum")
		if datum == nil {
			datum = o.Object("datum_ensemble")
		}
		figure := jsonEllipsoid(datum.Object("ellipsoid"))
		if figure == nil {
			return nil
		}
		meridian := datum.Object("prime_meridian")
		n = element(prefix+"GEOGCRS", name, element("DATUM", quoted(strings.TrimSuffix(datum.Text("name"), " ensemble")), figure))
		if longitude, unit := jsonMeasure(meridian.Value("longitude"), "degree"); longitude != 0 {
			n.children = append(n.children, element("PRIMEM", quoted(meridian.Text("name")), number(longitude), unit))
		}
	}
	if axes := system.List("axis"); prefix == "" {
		if len(axes) < 2 {
			return nil
		}
		n.children = append(n.children, element("CS", &node{word: system.Text("subtype")}, number(float64(len(axes)))))
		for _, item := range axes {
			axis, _ := item.(jsondoc.Object)
			var meridian *node
			if given := axis.Object("meridian"); given != nil {
				longitude, unit := jsonMeasure(given.Value("longitude"), "degree")
				meridian = element("MERIDIAN", number(longitude), unit)
			}
			n.children = append(n.children, element("AXIS", quoted(axis.Text("name")), &node{word: axis.Text("direction")}, meridian, jsonUnit(axis.Value("unit"))))
		}
	}
	return element(n.word, append(n.children, jsonID(o))...)
}

func jsonEllipsoid(o jsondoc.Object) *node {
	a, unit := jsonMeasure(o.Value("semi_major_axis"), "metre")
	if a == 0 {
		a, unit = jsonMeasure(o.Value("radius"), "metre")
	}
	inverseFlattening, _ := jsondoc.Float(o.Value("inverse_flattening"))
	if b, _ := jsonMeasure(o.Value("semi_minor_axis"), "metre"); b > 0 && b != a {
		inverseFlattening = a / (a - b)
	}
	if a == 0 {
		return nil
	}
	return element("ELLIPSOID", quoted(o.Text("name")), number(a), number(inverseFlattening), unit)
}

func jsonOperation(keyword string, o jsondoc.Object) *node {
	method := o.Object("method")
	if method == nil {
		return nil
	}
	n := element(keyword, quoted(o.Text("name")), element("METHOD", quoted(method.Text("name")), jsonID(method)))
	for _, item := range o.List("parameters") {
		parameter, _ := item.(jsondoc.Object)
		value, ok := jsondoc.Float(parameter.Value("value"))
		if !ok {
			return nil
		}
		n.children = append(n.children, element("PARAMETER", quoted(parameter.Text("name")), number(value), jsonUnit(parameter.Value("unit")), jsonID(parameter)))
	}
	return n
}

// jsonMeasure reads a bare number, which has the usual unit, or a value with its own.
func jsonMeasure(given any, usual string) (float64, *node) {
	var unit any = usual
	if o, ok := given.(jsondoc.Object); ok {
		given, unit = o.Value("value"), o.Value("unit")
	}
	value, _ := jsondoc.Float(given)
	return value, jsonUnit(unit)
}

func jsonUnit(given any) *node {
	if o, ok := given.(jsondoc.Object); ok {
		factor, _ := jsondoc.Float(o.Value("conversion_factor"))
		keyword := map[string]string{"LinearUnit": "LENGTH", "AngularUnit": "ANGLE", "ScaleUnit": "SCALE"}[o.Text("type")]
		return element(keyword+"UNIT", quoted(o.Text("name")), number(factor))
	}
	switch given {
	case "metre":
		return element("LENGTHUNIT", quoted("metre"), number(1))
	case "degree":
		return element("ANGLEUNIT", quoted("degree"), number(radiansPerDegree))
	case "unity":
		return element("SCALEUNIT", quoted("unity"), number(1))
	}
	return nil
}

func jsonID(o jsondoc.Object) *node {
	id := o.Object("id")
	if code, ok := jsondoc.Int(id.Value("code")); ok {
		return element("ID", quoted(id.Text("authority")), number(float64(code)))
	} else if id.Text("code") != "" {
		return element("ID", quoted(id.Text("authority")), quoted(id.Text("code")))
	}
	return nil
}
