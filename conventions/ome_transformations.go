package conventions

import (
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// omeMapping is an affine mapping from the indices of an array to as many coordinates.
type omeMapping struct {
	// rows has, for each coordinate, a factor for each index and then the offset.
	rows [][]float64
	// translates says that the offsets were given, and are not just the 0 that no translation leaves.
	translates bool
}

func identityMapping(rank int) omeMapping {
	m := omeMapping{rows: make([][]float64, rank)}
	for i := range m.rows {
		m.rows[i] = make([]float64, rank+1)
		m.rows[i][i] = 1
	}
	return m
}

func (m omeMapping) offset(row int) float64 { return m.rows[row][len(m.rows)] }

// diagonal reports whether each coordinate depends only on the index of the same place.
func (m omeMapping) diagonal() bool {
	for i, row := range m.rows {
		for j, factor := range row[:len(m.rows)] {
			if i != j && factor != 0 {
				return false
			}
		}
	}
	return true
}

// then is the mapping followed by some of OME-Zarr's coordinate transformations.
func (m omeMapping) then(transformations ...jsondoc.Object) (omeMapping, error) {
	for _, transformation := range transformations {
		next, err := parseTransformation(transformation, len(m.rows))
		if err != nil {
			return m, err
		}
		product := omeMapping{translates: m.translates || next.translates}
		for i, factors := range next.rows {
			row := make([]float64, len(factors))
			for k, inner := range m.rows {
				for j := range row {
					row[j] += factors[k] * inner[j]
				}
			}
			row[len(m.rows)] += next.offset(i)
			if !finite(row...) {
				return m, fmt.Errorf("the %s leads to positions that are not finite", transformation.Text("type"))
			}
			product.rows = append(product.rows, row)
		}
		m = product
	}
	return m, nil
}

func parseTransformation(transformation jsondoc.Object, rank int) (omeMapping, error) {
	m, kind := identityMapping(rank), transformation.Text("type")
	given := transformation.Value(kind)
	malformed := func() (omeMapping, error) {
		if given == nil && transformation.Text("path") != "" {
			return m, fmt.Errorf("the %s is kept in an array, which is not read", kind)
		}
		return m, fmt.Errorf("the %s %s does not fit %d axes", kind, jsondoc.Brief(given), rank)
	}
	switch kind {
	case "identity":
	case "sequence":
		return m.then(objectsOf(transformation.List("transformations"))...)
	case "bijection":
		return m.then(transformation.Object("forward"))
	case "scale", "translation", "mapAxis":
		numbers, ok := floats(given)
		if !ok || len(numbers) != rank {
			return malformed()
		}
		for i, number := range numbers {
			switch {
			case kind == "scale":
				m.rows[i][i] = number
			case kind == "translation":
				m.rows[i][rank], m.translates = number, true
			case !slices.Contains(numbers, float64(i)):
				return malformed()
			default:
				source := slices.Index(numbers, float64(i))
				clear(m.rows[source])
				m.rows[source][i] = 1
			}
		}
	case "affine", "rotation":
		rows, columns := jsondoc.Items(given), rank
		if m.translates = kind == "affine"; m.translates {
			columns++
		}
		if len(rows) != rank {
			return malformed()
		}
		for i, row := range rows {
			numbers, ok := floats(row)
			if !ok || len(numbers) != columns {
				return malformed()
			}
			copy(m.rows[i], numbers)
		}
	default:
		return m, fmt.Errorf("a transformation of the type %q is not read", kind)
	}
	return m, nil
}
