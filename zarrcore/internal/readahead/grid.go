package readahead

import (
	"slices"

	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

// Array is what prediction needs to know of an array.
type Array struct {
	// ID tells it from all others.
	ID uint64
	// Shape is the array's, and Unit that of what one load brings in.
	Shape, Unit []int64
	// UnitBytes is the memory that a whole unit takes. It may grow, as the loader learns how long strings are.
	UnitBytes int64
	// RequestUnits is the number of units that one request can bring.
	RequestUnits int64
	// ShardRows is the number of units along the first axis of a shard, or zero if shards do not line up with that axis.
	ShardRows int64
	Remote    bool
	// Divisible says that a band of a unit can be kept without the rest.
	Divisible bool
}

// Grid divides an array into units. It is immutable.
type Grid struct {
	// Bands is nil, or for each axis the thickness to keep of a chunk; 0 keeps all.
	Bands []int64

	shape, unit, counts []int64
	unitBytes           int64 // of the array, when the grid was made
	cost                int64 // of one unit of the grid, in bytes

	total         int64
	row           int64 // the units that share a place on the first axis
	layer         int64 // the units that a row-major reader has begun and not finished
	unitElements  float64
	indexElements int64 // at one index of the first axis
}

func newGrid(c *Config, a *Array, bands []int64) *Grid {
	rank := len(a.Shape)
	g := &Grid{
		Bands: bands, shape: a.Shape, unit: make([]int64, rank), counts: make([]int64, rank), unitBytes: a.UnitBytes,
		total: 1, row: 1, layer: 1, indexElements: 1,
	}
	cost := float64(a.UnitBytes)
	for axis, length := range slices.Backward(a.Shape) {
		edge := min(a.Unit[axis], length)
		if bands != nil && bands[axis] > 0 {
			cost *= float64(bands[axis]) / float64(a.Unit[axis])
			edge = bands[axis]
		}
		g.unit[axis], g.counts[axis] = edge, intmath.CeilDiv(length, edge)
		if edge > 1 {
			g.layer = g.total
		}
		if axis > 0 {
			g.indexElements *= length
		}
		g.row = g.total
		g.total *= g.counts[axis]
	}
	g.cost = int64(cost) + c.UnitOverhead
	g.unitElements = float64(grid.Product(a.Shape)) / float64(g.total)
	return g
}

// bytes is the memory that so many units take, or a number beyond any budget.
func (g *Grid) bytes(units int64) int64 {
	const beyond = 1 << 50
	return min(units, beyond/g.cost) * g.cost
}

// Span is the units from Start up to End.
type Span struct{ Start, End int64 }

// Empty reports whether the span has no units.
func (s Span) Empty() bool { return s.Start == s.End }

// Boxes returns the elements of a span's units, as a few boxes in order.
func (g *Grid) Boxes(s Span) (boxes []grid.Box) {
	for box := range grid.Boxes(g.counts, s.Start, s.End) {
		for axis, edge := range g.unit {
			box.Start[axis] *= edge
			box.Count[axis] *= edge
		}
		boxes = append(boxes, box.ClippedTo(g.shape))
	}
	return boxes
}

// extent is where a read lies, in row-major numbers.
type extent struct {
	low, high, units      int64 // the first and last unit that it touches, and how many
	first, last, elements int64 // the same of its elements
}

func (g *Grid) locate(box grid.Box) extent {
	e := extent{units: 1, elements: 1}
	for axis, start := range box.Start {
		end := min(start+box.Count[axis], g.shape[axis]) - 1
		low, high := start/g.unit[axis], end/g.unit[axis]
		e.low, e.high, e.units = e.low*g.counts[axis]+low, e.high*g.counts[axis]+high, e.units*(high-low+1)
		e.first, e.last, e.elements = e.first*g.shape[axis]+start, e.last*g.shape[axis]+end, e.elements*(end-start+1)
	}
	return e
}

// unitOf is the unit that holds an element.
func (g *Grid) unitOf(element int64) int64 {
	for box := range grid.Boxes(g.shape, element, element+1) {
		return g.locate(box).low
	}
	return 0
}

// bandsWithin thins the units, slowest axis first, until a layer of them fits a budget. Each chunk is then decoded once
// for each of its bands. It gives nil if whole chunks fit.
func bandsWithin(c *Config, a *Array, budget int64) []int64 {
	bands := make([]int64, len(a.Shape))
	for axis := range bands {
		g := newGrid(c, a, bands)
		edge, perUnit := g.unit[axis], budget/g.layer
		if perUnit >= g.cost {
			break
		}
		if edge > 1 {
			fitting := float64(edge) * float64(perUnit-c.UnitOverhead) / float64(g.cost-c.UnitOverhead+1)
			if bands[axis] = grid.EvenEdge(edge, max(1, int64(fitting))); bands[axis] > 1 {
				break
			}
		}
	}
	if !slices.ContainsFunc(bands, func(band int64) bool { return band > 0 }) {
		return nil
	}
	return bands
}
