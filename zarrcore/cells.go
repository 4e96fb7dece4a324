package zarrcore

import "slices"

// cellGrid divides an array into the cells that single loads bring in.
type cellGrid struct {
	bands  []int64 // nil, or for each axis the thickness to keep of a chunk (0: all)
	shape  []int64 // of a cell
	counts []int64 // of cells
	cost   int64   // of a cell, in bytes

	total         int64
	row           int64 // the cells that share a place on the first axis
	layer         int64 // the cells that a row-major reader has begun and not finished
	meanElements  int64 // in a cell
	indexElements int64 // at one index of the first axis
}

func newCellGrid(a *Array, bands []int64) *cellGrid {
	rank := len(a.Shape)
	g := &cellGrid{bands: bands, shape: make([]int64, rank), counts: make([]int64, rank), total: 1, row: 1, layer: 1, indexElements: 1}
	cost := float64(a.grain.bytes)
	for axis := rank - 1; axis >= 0; axis-- {
		edge := min(a.grain.shape[axis], a.Shape[axis])
		if bands != nil && bands[axis] > 0 {
			cost *= float64(bands[axis]) / float64(a.grain.shape[axis])
			edge = bands[axis]
		}
		g.shape[axis], g.counts[axis] = edge, ceilDiv(a.Shape[axis], edge)
		if edge > 1 {
			g.layer = g.total
		}
		if axis > 0 {
			g.indexElements *= a.Shape[axis]
		}
		g.row = g.total
		g.total *= g.counts[axis]
	}
	g.cost = int64(cost) + cellOverhead
	g.meanElements = product(a.Shape) / g.total
	return g
}

// extent is where a read lies, in row-major numbers.
type extent struct {
	low, high, cells      int64 // the first and last cell that it touches, and how many
	first, last, elements int64 // the same of its elements
}

func (g *cellGrid) locate(shape []int64, axes []regionAxis) extent {
	e := extent{cells: 1, elements: 1}
	for i, axis := range axes {
		end := axis.start + axis.count - 1
		low, high := axis.start/g.shape[i], end/g.shape[i]
		e.low, e.high, e.cells = e.low*g.counts[i]+low, e.high*g.counts[i]+high, e.cells*(high-low+1)
		e.first, e.last, e.elements = e.first*shape[i]+axis.start, e.last*shape[i]+end, e.elements*axis.count
	}
	return e
}

// bandsWithin thins the cells, slowest axis first, until a layer of them fits a budget. Each chunk is
// then decoded once for each of its bands. It gives nil if whole chunks fit.
func bandsWithin(a *Array, budget int64) []int64 {
	bands := make([]int64, len(a.Shape))
	for axis := range bands {
		g := newCellGrid(a, bands)
		edge, perCell := g.shape[axis], budget/g.layer
		if perCell >= g.cost {
			break
		}
		if edge > 1 {
			fitting := float64(edge) * float64(perCell-cellOverhead) / float64(g.cost-cellOverhead+1)
			if bands[axis] = evenEdge(edge, max(1, int64(fitting))); bands[axis] > 1 {
				break
			}
		}
	}
	if slices.Max(bands) == 0 {
		return nil
	}
	return bands
}
