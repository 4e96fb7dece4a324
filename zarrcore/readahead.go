package zarrcore

import (
	"math/bits"
	"slices"
	"sync"
	"time"
)

const (
	maxRuns = 16
	// minRunCells is how many cells a reader touches in order before anything is predicted.
	minRunCells = 3
	// One window keeps the processors busy. Another hides the latency of a remote store, and grows with what has been served.
	decodeWindowBytes     = 12 << 20
	leastFetchWindowBytes = 256 << 20
	mostFetchWindowBytes  = 1 << 30
	maxWindowCells        = 1 << 15
	// disorderBytes is how far out of order the reads of one fast reader may come.
	disorderBytes = 32 << 20
	// cellOverhead is the bookkeeping of one load.
	cellOverhead = 1 << 10
	// bandLifetime is the pause after which a reader is taken to have left.
	bandLifetime = 10 * time.Second
)

// readahead predicts the reads of one array. It works on the grid of cells that single loads bring
// in, numbered in row-major order: a reader who goes through the array in row-major order, by planes,
// tiles or chunks, first touches the cells in just that order.
type readahead struct {
	mu       sync.Mutex
	cells    *cellGrid
	runs     []*run // most recently used first
	trail    trail
	scatter  scatter
	lastRead time.Duration
}

// run is one reader's progress through the cells.
type run struct {
	first, last int64 // touched
	frontier    int64 // the first cell that is neither touched nor prefetched
	fetched     int64 // the same, counting cells that are only being fetched
	touched     int64 // cells
	served      int64 // elements
	batches     int64
	moved       bool  // by the latest read
	widest      int64 // the most cells that were begun and not finished
}

// continued tells a run from one read, however many cells that touches.
func (u *run) continued() bool { return u.batches > 1 }

// established tells a run from a few reads at random.
func (u *run) established() bool { return u.continued() && u.touched > 2*minRunCells }

// prefetch is a run of cells to fetch, and one to decode.
type prefetch struct {
	array         *Array
	cells         *cellGrid
	fetch, decode span
}

// observe notes a read, marks it with how much of its chunks to keep, and returns what to prefetch.
func (r *readahead) observe(a *Array, read *region, h *habit) (next prefetch, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := clock()
	if r.cells == nil || r.cells.bands != nil && now-r.lastRead > bandLifetime {
		r.cells, r.runs = newCellGrid(a, nil), nil
	}
	r.lastRead = now
	at := r.cells.locate(a.Shape, read.axes)
	r.trail.follow(at, h)
	var u *run
	if h.stray {
		u = newRun(at) // not kept: it serves only to fit the bands to this read
	} else {
		u = r.runAt(at)
	}
	if h.run != u {
		h.run = u
		u.batches++
	}
	u.note(r.cells, at)
	if h.lone {
		read.aim = aimGlance
	}
	if next, ok = r.advance(a, u); h.stray {
		next, ok = r.scatter.advance(a, r.cells, at)
	}
	for axis, band := range r.cells.bands {
		read.axes[axis].band = band
	}
	return next, ok
}

func newRun(at extent) *run { return &run{first: at.low, last: at.low - 1} }

func (u *run) note(cells *cellGrid, at extent) {
	u.served += at.elements
	if u.moved = at.high > u.last; u.moved {
		u.touched += min(at.cells, at.high-u.last)
		u.last, u.frontier = at.high, max(u.frontier, at.high+1)
		u.widest = max(u.widest, min(cells.layer, u.touched-u.served/cells.meanElements))
	}
}

// advance moves a run's window on, and keeps the cells thin enough for its layer to fit the memory.
func (r *readahead) advance(a *Array, u *run) (prefetch, bool) {
	cells := r.cells
	farEnough := u.frontier-u.last > 2*u.widest || u.frontier == cells.total
	if !u.moved && farEnough || u.touched < min(minRunCells, max(2, cells.layer)) {
		return prefetch{}, false
	}

	// A reader of planes needs the whole next layer at once, and each processor needs a cell.
	near := max(decodeWindowBytes/cells.cost, u.widest, int64(cap(a.grain.engine.processors)))
	window := near
	if a.grain.remote {
		window = max(near, leastFetchWindowBytes/cells.cost, min(4*u.served/cells.meanElements, mostFetchWindowBytes/cells.cost))
	}
	share := a.grain.engine.streams.share(u, cells, u.widest+window)
	// Cycling through more chunks than fit would decode each once for every plane.
	tooWide := u.widest > max(1, share) && !a.Type.Variable()
	if (tooWide || cells.bands != nil && share > 2*cells.layer) && r.band(a, share*cells.cost) {
		return prefetch{}, false
	}
	window = min(window, max(share-max(u.widest, 1), share/16), maxWindowCells)
	next, to := prefetch{array: a, cells: cells}, u.horizon(cells, min(near, window), false)
	if a.grain.remote {
		u.fetched = max(u.fetched, u.frontier)
		next.fetch = moveOn(&u.fetched, u.horizon(cells, window, true))
		to = min(to, u.fetched)
	}
	next.decode = moveOn(&u.frontier, to)
	return next, next.fetch.edge+next.decode.edge > 0
}

// moveOn advances a frontier, if it has not got so far yet, and returns the cells that it passed.
func moveOn(frontier *int64, to int64) span {
	passed := span{*frontier, max(0, to-*frontier)}
	*frontier += passed.edge
	return passed
}

// band fits the cells to a budget, and reports whether that changed them.
func (r *readahead) band(a *Array, budget int64) bool {
	bands := bandsWithin(a, budget)
	if slices.Equal(bands, r.cells.bands) {
		return false
	}
	a.grain.engine.streams.forget(r.runs)
	r.cells, r.runs = newCellGrid(a, bands), nil
	return true
}

// runAt finds the run that a read continues, or starts one. Reads may come a little out of order,
// and may return to any cell of the present layer.
func (r *readahead) runAt(at extent) *run {
	low, high := at.low, at.high
	i := slices.IndexFunc(r.runs, func(u *run) bool {
		nextPlane := low%r.cells.layer == 0 && u.established()
		slack := high - low + min(u.served/r.cells.meanElements/2, disorderBytes/r.cells.cost)
		return low <= u.frontier+slack && high >= u.last-r.cells.layer-slack-1 && (high >= u.first || nextPlane)
	})
	if i < 0 {
		i = min(len(r.runs), maxRuns-1)
		r.runs = append(r.runs[:i], newRun(at))
	}
	u := r.runs[i]
	if high < u.first { // it began in mid-plane
		u.touched, u.first = u.touched+u.first-low, low
		u.widest = min(r.cells.layer, u.touched)
	}
	copy(r.runs[1:i+1], r.runs[:i])
	r.runs[0] = u
	return u
}

// horizon is the cell up to which to prefetch. The window grows with what the reader has shown it wants.
func (u *run) horizon(cells *cellGrid, window int64, remote bool) int64 {
	if u.touched < minRunCells || !u.continued() {
		return 0
	}
	growth := int64(2)
	if remote {
		growth = 8
	}
	next := u.last + 1
	reach := min(window, growth*(u.touched-minRunCells+1))
	// One index of the first axis (a day, a granule) is often all that a reader wants.
	if u.last/cells.row-u.first/cells.row < 2 {
		beyond := int64(0)
		if u.served > cells.indexElements+cells.indexElements/2 {
			beyond = 4 * growth * (u.served/cells.meanElements + 1)
		}
		reach = min(reach, max(ceilDiv(next, cells.row)*cells.row-next, beyond))
	}
	if reach >= cells.total-next {
		return cells.total
	}
	// Advancing in large, aligned steps lets neighbouring sub-chunks share requests.
	step := powerOfTwoBelow(reach / 4)
	if rows := min(u.fetched-u.first, window/3*2) / cells.row; remote && rows >= 2 {
		step = cells.row * powerOfTwoBelow(rows)
	}
	if end := next + reach; end%cells.row == 0 && step <= cells.row {
		return end
	}
	return (next + reach) / step * step
}

func powerOfTwoBelow(n int64) int64 { return 1 << (bits.Len64(uint64(max(n, 1))) - 1) }

func (p prefetch) cover(b *Batch) {
	p.coverCells(b, p.fetch, aimFetch)
	p.coverCells(b, p.decode, aimDecode)
}

func (p prefetch) coverCells(b *Batch, cells span, aim aim) {
	for box := range Boxes(p.cells.counts, cells.start, cells.start+cells.edge) {
		for axis, edge := range p.cells.shape {
			box.Start[axis] *= edge
			box.Count[axis] *= edge
		}
		r := box.clippedTo(p.array.Shape).region(nil)
		r.aim = aim
		for axis, band := range p.cells.bands {
			r.axes[axis].band = band
		}
		p.array.source.cover(b, r)
	}
}
