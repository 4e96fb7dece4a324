package zarrcore

import "slices"

// smallReadBytes is the least that the kernel reads ahead.
const smallReadBytes = 16 << 10

// habit is what a batch's first box in an array showed of its reader. It holds for the boxes that follow.
type habit struct {
	small bool
	lone  bool // small, and does not go on where a recent read ended
	stray bool // lone, and not even in the cell after the latest read's

	trail *trail
	run   *run
}

// trail tells small reads at random from those of a reader who is going somewhere. In an array of few
// layers the former would pass for runs, and set off prefetches and claims on the memory.
type trail struct {
	ends     [maxRuns]int64 // the last element of recent reads, plus one
	oldest   int
	nextCell int64
}

func (t *trail) follow(at extent, h *habit) {
	i := slices.Index(t.ends[:], at.first)
	contiguous := i >= 0 && at.first > 0
	if h.trail != t {
		h.trail, h.lone = t, h.small && !contiguous
		h.stray = h.lone && at.low != t.nextCell
	}
	if !contiguous {
		i, t.oldest = t.oldest, (t.oldest+1)%len(t.ends)
	}
	t.ends[i], t.nextCell = at.last+1, at.high+1
}
