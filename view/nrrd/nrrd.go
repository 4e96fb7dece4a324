// Package nrrd shows arrays as NRRD: a header of text, then the raw elements.
package nrrd

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
)

// The data starts at a multiple of this, so that a program can map it as an array of any type.
const dataAlignment = 64

var typeNames = map[string]string{
	"int8": "int8", "int16": "int16", "int32": "int32", "int64": "int64",
	"uint8": "uint8", "uint16": "uint16", "uint32": "uint32", "uint64": "uint64",
	"float32": "float", "float64": "double",
}

var format = sample.Format[string]{
	Types: typeNames, LeastRank: 1, MostRank: 16, Longest: math.MaxInt64, Takes: "NRRD takes real numbers",
}

// Takes says in words what fits.
var Takes = format.String()

// Fits reports whether an array has a data.nrrd.
func Fits(v dataset.Variable) bool { return format.Fits(&v.Array.Description) }

// Build lays a variable out as NRRD.
func Build(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	encoding, err := format.Encoding(v.Array)
	if err != nil {
		return nil, err
	}
	m, frame, err := arrange.Volume(c, v.Model)
	if err != nil {
		return nil, err
	}
	v.Model = m
	// The axes of space change places among themselves, so that x is the fastest of them.
	order := arrange.SlowestFirst(arrange.Rest(m))
	space := frame.Axes
	for place, axis := range order {
		if slices.Contains(frame.Axes, axis) {
			order[place], space = space[0], space[1:]
		}
	}
	header := fmt.Appendf(nil, "NRRD0004\ntype: %s\ndimension: %d\nendian: little\nencoding: raw\n", typeNames[encoding.Type.Name], len(order))
	if frame.Placed {
		header = appendSpaceFields(header, frame)
	}
	header = appendAxisFields(header, m, order, frame)
	for _, fact := range sample.Facts(v) {
		header = fmt.Appendf(header, "%s:=%s\n", fact.Name, fact.Value)
	}
	const commentAndEnd = len("#\n\n")
	header = fmt.Appendf(header, "#%*s\n\n", -(len(header)+commentAndEnd)&(dataAlignment-1), "")
	return layout.Concat(layout.Bytes(header), encoding.Layout(layout.Whole(v.Array.Transpose(arrange.SlowestFirst(order))))), nil
}

// components spells a column of a frame, in the directions that it spans.
func components(frame arrange.Frame, column int) (numbers []string) {
	for row, spanned := range frame.Spanned {
		if spanned {
			numbers = append(numbers, sample.Decimal(frame.Matrix[row][column]+0)) // adding 0 turns -0 into 0
		}
	}
	return numbers
}

func appendSpaceFields(header []byte, frame arrange.Frame) []byte {
	origin := components(frame, 3)
	if frame.Anatomical {
		header = append(header, "space: right-anterior-superior\n"...)
	} else {
		header = fmt.Appendf(header, "space dimension: %d\n", len(origin))
	}
	if units := sample.QuoteAll(slices.Repeat([]string{conventions.UnitSymbol(frame.Unit)}, len(origin)), " "); units != "" {
		header = fmt.Appendf(header, "space units: %s\n", units)
	}
	return fmt.Appendf(header, "space origin: (%s)\n", strings.Join(origin, ","))
}

// appendAxisFields lists the axes fastest first, and leaves out the fields that would say nothing. An axis has either
// a direction in space or a spacing.
func appendAxisFields(header []byte, m *conventions.Model, order []int, frame arrange.Frame) []byte {
	var sizes, directions, spacings, starts, centres, kinds, units []string
	for _, i := range order {
		axis := m.Axes[i]
		direction, spacing, start, centre, unit := "none", "nan", "nan", "???", ""
		if column := slices.Index(frame.Axes, i); column >= 0 && frame.Placed {
			direction = "(" + strings.Join(components(frame, column), ",") + ")"
		} else if axis.Step != 0 && axis.Role != conventions.RoleChannel {
			spacing, unit = sample.Decimal(axis.Step), conventions.UnitSymbol(axis.Unit)
			if arrange.HasOrigin(axis) {
				start, centre = sample.Decimal(axis.Origin), "node"
			}
		}
		sizes, kinds = append(sizes, strconv.FormatInt(axis.Length, 10)), append(kinds, kindOf(m, axis))
		directions, spacings, units = append(directions, direction), append(spacings, spacing), append(units, unit)
		starts, centres = append(starts, start), append(centres, centre)
	}
	for _, field := range []struct{ name, value string }{
		{"sizes", strings.Join(sizes, " ")},
		{"space directions", unlessAll(directions, "none")},
		{"spacings", unlessAll(spacings, "nan")},
		{"axis mins", unlessAll(starts, "nan")},
		{"centers", unlessAll(centres, "???")},
		{"kinds", unlessAll(kinds, "domain")},
		{"units", sample.QuoteAll(units, " ")},
		{"labels", sample.QuoteAll(arrange.Names(m, order), " ")},
	} {
		if field.value != "" {
			header = fmt.Appendf(header, "%s: %s\n", field.name, field.value)
		}
	}
	return header
}

func kindOf(m *conventions.Model, axis conventions.Axis) string {
	switch {
	case axis.Role.Spatial():
		return "space"
	case axis.Role == conventions.RoleChannel && m.Colour:
		return map[int64]string{3: "RGB-color", 4: "RGBA-color"}[axis.Length]
	}
	return cmp.Or(map[conventions.Role]string{conventions.RoleTime: "time", conventions.RoleChannel: "list"}[axis.Role], "domain")
}

func unlessAll(words []string, unknown string) string {
	if !slices.ContainsFunc(words, func(word string) bool { return word != unknown }) {
		return ""
	}
	return strings.Join(words, " ")
}
