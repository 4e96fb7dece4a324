// Package grid says where an array's stored chunks begin and end: on a regular grid or a rectilinear one.
package grid

import "sort"

// Grid has one Axis for each axis of the array.
type Grid []Axis

// Axis is a sequence of chunk edges. It never ends: the last edge repeats.
type Axis struct {
	// runs are left unexpanded, because their counts can be huge. Neighbours differ in their edge.
	runs []run
}

// run is a stretch of chunks with one edge. It lasts until the next run.
type run struct {
	chunk, start, edge int64
}

// Uniform tells whether all chunks along the axis have the same edge.
func (a Axis) Uniform() bool {
	return len(a.runs) == 1
}

// Find returns the chunk that holds an index, with its first index and its declared edge.
func (a Axis) Find(index int64) (chunk, start, edge int64) {
	r := a.runs[0]
	if !a.Uniform() {
		r = a.runs[sort.Search(len(a.runs), func(i int) bool { return a.runs[i].start > index })-1]
	}
	within := (index - r.start) / r.edge
	return r.chunk + within, r.start + within*r.edge, r.edge
}

// Span returns a chunk's first index and its declared edge.
func (a Axis) Span(chunk int64) (start, edge int64) {
	r := a.runs[0]
	if !a.Uniform() {
		r = a.runs[sort.Search(len(a.runs), func(i int) bool { return a.runs[i].chunk > chunk })-1]
	}
	return r.start + (chunk-r.chunk)*r.edge, r.edge
}

// Count is the number of chunks that cover a length.
func (a Axis) Count(length int64) int64 {
	if length == 0 {
		return 0
	}
	last, _, _ := a.Find(length - 1)
	return last + 1
}

// MaxEdge is the largest edge among the chunks that cover a length, or the first edge if the length is zero.
func (a Axis) MaxEdge(length int64) int64 {
	largest := a.runs[0].edge
	for _, r := range a.runs {
		if r.start < length {
			largest = max(largest, r.edge)
		}
	}
	return largest
}

// MaxEdges is MaxEdge for every axis.
func (g Grid) MaxEdges(shape []int64) []int64 {
	edges := make([]int64, len(g))
	for i, axis := range g {
		edges[i] = axis.MaxEdge(shape[i])
	}
	return edges
}
