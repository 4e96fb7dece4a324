// Package nrrd shows arrays as NRRD: a header of text, then the raw elements.
package nrrd

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/ome"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// The data starts at a multiple of this, so that a program can map it as an array of any type.
const dataAlignment = 64

var typeNames = map[string]string{
	"int8": "int8", "int16": "int16", "int32": "int32", "int64": "int64",
	"uint8": "uint8", "uint16": "uint16", "uint32": "uint32", "uint64": "uint64",
	"float32": "float", "float64": "double",
}

var kinds = map[string]string{ome.Space: "space", ome.Time: "time", ome.Channels: "list"}

var format = sample.Format[string]{
	Types: typeNames, LeastRank: 1, MostRank: 16, Longest: math.MaxInt64, Takes: "NRRD takes real numbers",
}

// Fits reports whether an array has a data.nrrd.
func Fits(d *meta.Description) bool { return format.Fits(d) }

// Build lays a variable out as NRRD.
func Build(_ dataset.Context, v dataset.Variable) (layout.Layout, error) {
	encoding, err := format.Encoding(v.Array)
	if err != nil {
		return nil, err
	}
	d := &v.Array.Description
	header := fmt.Appendf(nil, "NRRD0004\ntype: %s\ndimension: %d\nendian: little\nencoding: raw\n", typeNames[encoding.Type.Name], len(d.Shape))
	header = appendAxisFields(header, v)
	if d.HasMarker {
		header = fmt.Appendf(header, "_FillValue:=%s\n", sample.Marker(d))
	}
	const commentAndEnd = len("#\n\n")
	header = fmt.Appendf(header, "#%*s\n\n", -(len(header)+commentAndEnd)&(dataAlignment-1), "")
	return layout.Concat(layout.Bytes(header), encoding.Layout(layout.Whole(v.Array))), nil
}

// appendAxisFields lists the axes fastest first, and leaves out the fields that would say nothing.
func appendAxisFields(header []byte, v dataset.Variable) []byte {
	var sizes, spacings, axisKinds, units, labels []string
	for i, axis := range slices.Backward(ome.Axes(v)) {
		spacing, unit := "nan", ""
		if axis.Step > 0 && axis.Kind != ome.Channels {
			spacing, unit = sample.Decimal(axis.Step), ome.Symbol(axis.Unit)
		}
		sizes = append(sizes, strconv.FormatInt(v.Array.Shape[i], 10))
		spacings, units = append(spacings, spacing), append(units, unit)
		axisKinds = append(axisKinds, cmp.Or(kinds[axis.Kind], "domain"))
		labels = append(labels, axis.Name)
	}
	for _, field := range []struct{ name, value string }{
		{"sizes", strings.Join(sizes, " ")},
		{"spacings", unlessAll(spacings, "nan")},
		{"kinds", unlessAll(axisKinds, "domain")},
		{"units", sample.QuoteAll(units, " ")},
		{"labels", sample.QuoteAll(labels, " ")},
	} {
		if field.value != "" {
			header = fmt.Appendf(header, "%s: %s\n", field.name, field.value)
		}
	}
	return header
}

func unlessAll(words []string, unknown string) string {
	if !slices.ContainsFunc(words, func(word string) bool { return word != unknown }) {
		return ""
	}
	return strings.Join(words, " ")
}
