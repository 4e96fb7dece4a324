package grid

import (
	"errors"
	"fmt"
	"math"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// MaxRank is the largest number of axes.
const MaxRank = 32

// ParseShape reads the shape of a .zarray or a zarr.json.
func ParseShape(document jsondoc.Object) ([]int64, error) {
	given := document.Value("shape")
	if given == nil {
		return nil, errors.New("the metadata has no shape")
	}
	items := jsondoc.Items(given)
	if len(items) > MaxRank {
		return nil, fmt.Errorf("%d axes pass the limit of rank %d", len(items), MaxRank)
	}
	shape := make([]int64, len(items))
	for i, item := range items {
		var ok bool
		if shape[i], ok = jsondoc.Int(item); !ok || shape[i] < 0 {
			return nil, fmt.Errorf("shape: %s is not a whole number from 0 to the limit of 2^63-1", jsondoc.Brief(item))
		}
	}
	return shape, nil
}

// ParseV2 reads what a .zarray says of where its chunks lie.
func ParseV2(zarray jsondoc.Object) (shape []int64, g Grid, keys KeyEncoding, err error) {
	if shape, err = ParseShape(zarray); err != nil {
		return nil, nil, keys, err
	}
	if g, err = ParseEdges(zarray.Value("chunks"), shape); err != nil {
		return nil, nil, keys, fmt.Errorf("chunks: %w", err)
	}
	keys, err = parseKeysV2(zarray.Scalar("dimension_separator"), len(shape))
	return shape, g, keys, err
}

// Parse reads the chunk_grid of a zarr.json for an array of this shape.
func Parse(v any, shape []int64) (Grid, error) {
	name, configuration, err := jsondoc.Extension(v)
	if err != nil {
		return nil, fmt.Errorf("chunk grid: %w", err)
	}
	g, err := parseNamed(name, configuration, shape)
	if err != nil {
		return nil, fmt.Errorf("chunk grid %q: %w", name, err)
	}
	return g, nil
}

func parseNamed(name string, configuration jsondoc.Object, shape []int64) (Grid, error) {
	member := "chunk_shape"
	switch name {
	// A bounded grid stores its edge chunks clipped to the array, which is accepted on any grid.
	case "regular", "zarrs.regular_bounded", "rectangular":
	case "rectilinear":
		if kind, given := configuration.Get("kind"); given && kind != "inline" {
			return nil, fmt.Errorf("the kind %s is not supported, only \"inline\"", jsondoc.Brief(kind))
		}
		member, configuration = "chunk_shapes", configuration.Without("kind")
	default:
		return nil, errors.New("not supported; rewrite the array on a regular or rectilinear grid")
	}
	if unknown := configuration.Without(member); len(unknown) > 0 {
		return nil, fmt.Errorf("the option %q is not supported, and ignoring it could misplace values; rewrite the array without it",
			unknown[0].Name)
	}
	return ParseEdges(configuration.Value(member), shape)
}

// ParseEdges reads one entry for each axis: an edge, or a list of edges and [edge, count] runs.
// Lists are taken on any grid, because zarr-python 3.2 wrote them under the name "regular".
func ParseEdges(v any, shape []int64) (Grid, error) {
	entries := jsondoc.Items(v)
	if len(entries) != len(shape) {
		return nil, fmt.Errorf("the chunk shape %s does not have the array's %d axes", jsondoc.Brief(v), len(shape))
	}
	g := make(Grid, len(shape))
	for i, entry := range entries {
		var err error
		if list, ok := entry.([]any); ok {
			g[i], err = parseList(list, shape[i])
		} else {
			g[i], err = parseUniform(entry, shape[i])
		}
		if err != nil {
			return nil, fmt.Errorf("axis %d: %w", i, err)
		}
	}
	return g, nil
}

func parseUniform(v any, length int64) (Axis, error) {
	// Writers that take the edge from the length give 0 or false to an axis that is, or once was, empty.
	if n, ok := jsondoc.Int(v); ok && n == 0 || v == false {
		v = 1
	}
	edge, err := positive(v)
	if err != nil {
		return Axis{}, err
	}
	axis := Axis{runs: []run{{edge: edge}}}
	return axis, axis.checkEnd(length)
}

// parseList keeps only the runs that the array reaches.
func parseList(list []any, length int64) (Axis, error) {
	var axis Axis
	var chunk, start int64
	for _, item := range list {
		edge, count, err := parseRun(item)
		if err != nil {
			return Axis{}, err
		}
		if len(axis.runs) == 0 || start < length && edge != axis.runs[len(axis.runs)-1].edge {
			axis.runs = append(axis.runs, run{chunk, start, edge})
		}
		if count > (length-start)/edge {
			start = length
		} else {
			chunk, start = chunk+count, start+count*edge
		}
	}
	if start < length {
		return Axis{}, fmt.Errorf("the chunk edges add up to %d, short of the length %d", start, length)
	}
	if len(axis.runs) == 0 {
		axis.runs = []run{{edge: 1}}
	}
	return axis, axis.checkEnd(length)
}

func parseRun(v any) (edge, count int64, err error) {
	pair, ok := v.([]any)
	if !ok {
		pair = []any{v, 1}
	}
	if len(pair) != 2 {
		return 0, 0, fmt.Errorf("%s is not an [edge, count] run", jsondoc.Brief(v))
	}
	if edge, err = positive(pair[0]); err != nil {
		return 0, 0, err
	}
	count, err = positive(pair[1])
	return edge, count, err
}

func positive(v any) (int64, error) {
	if v == true {
		return 1, nil
	}
	n, ok := jsondoc.Int(v)
	if !ok || n < 1 {
		return 0, fmt.Errorf("%s is not a whole number from 1 to 2^63-1", jsondoc.Brief(v))
	}
	return n, nil
}

// checkEnd lets callers add a chunk's edge to its start without overflow.
func (a Axis) checkEnd(length int64) error {
	if _, start, edge := a.Find(max(length-1, 0)); edge > math.MaxInt64-start {
		return errors.New("the last chunk ends past the limit of 2^63-1")
	}
	return nil
}
