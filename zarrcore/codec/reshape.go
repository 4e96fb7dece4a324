package codec

import (
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// newEdge is one axis of a reshaped chunk: `size` times the edges of some axes of the original.
type newEdge struct {
	size int64
	axes []int64
}

// remainder is the size of the one axis that takes whatever the others leave.
const remainder = -1

func newReshape(config jsondoc.Object, in input) (*arrayStage, error) {
	s := settings{Object: config}
	list, ok := s.Value("shape").([]any)
	edges := make([]newEdge, len(list))
	var used []int64
	remainders := 0
	for i := 0; ok && i < len(list); i++ {
		edges[i], ok = parseEdge(list[i], in.rank)
		used = append(used, edges[i].axes...)
		if edges[i].size == remainder {
			remainders++
		}
	}
	if !ok || remainders > 1 || !slices.IsSorted(used) || len(slices.Compact(used)) != len(used) {
		s.reject("shape", "a list of sizes, lists of ascending axes, and at most one -1")
		return nil, s.err
	}
	reshape := func(encoded, shape []int64) error { return resolveEdges(encoded, shape, edges) }
	return &arrayStage{encoded: in.element, rank: len(edges), reshape: reshape}, nil
}

func parseEdge(v any, rank int) (newEdge, bool) {
	list, ok := v.([]any)
	if !ok {
		size, ok := jsondoc.Int(v)
		return newEdge{size: size}, ok && (size > 0 || size == remainder)
	}
	edge := newEdge{size: 1}
	for _, item := range list {
		axis, ok := jsondoc.Int(item)
		if !ok || axis < 0 || axis >= int64(rank) {
			return edge, false
		}
		edge.axes = append(edge.axes, axis)
	}
	return edge, true
}

func resolveEdges(encoded, shape []int64, edges []newEdge) error {
	open := -1
	for i, edge := range edges {
		encoded[i] = edge.size
		if edge.size == remainder {
			open, encoded[i] = i, 1
		}
		for _, axis := range edge.axes {
			encoded[i] *= shape[axis]
		}
	}
	known, ok := strided.Elements(encoded)
	if ok && open >= 0 && known > 0 {
		encoded[open] = count(shape) / known
		known *= encoded[open]
	}
	if !ok || known != count(shape) {
		return fmt.Errorf("a chunk of shape %v cannot take the shape %v", shape, encoded)
	}
	return nil
}
