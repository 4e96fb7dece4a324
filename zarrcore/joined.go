package zarrcore

import (
	"slices"
	"sort"

	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// Join lays parts along an axis, each in a slot of lengths[i]. What a part does not cover, and the
// whole slot of a nil part, reads as d.Fill.
func Join(d meta.Description, axis int, lengths []int64, parts []*Array) *Array {
	j := &joined{axis: axis, parts: parts, fill: d.Fill, starts: make([]int64, len(parts)+1)}
	cost := units{shape: slices.Repeat([]int64{1}, len(d.Shape))}
	for i, part := range parts {
		j.starts[i+1] = j.starts[i] + lengths[i]
		if part == nil || part.units.engine == nil {
			continue
		}
		cost.engine, cost.remote = part.units.engine, cost.remote || part.units.remote
		if cost.sample == nil || part.units.sample.UnitBytes() > cost.sample.UnitBytes() {
			cost.sample = part.units.sample
		}
		for k, edge := range part.units.shape {
			cost.shape[k] = max(cost.shape[k], edge)
		}
	}
	return newArray(d, j, cost)
}

type joined struct {
	axis   int
	starts []int64 // of each slot, and the end of the last
	parts  []*Array
	fill   []byte
}

func (j *joined) cover(b *Batch, r region) {
	for along := r.axes[j.axis]; along.count > 0; {
		slot := sort.Search(len(j.parts)-1, func(i int) bool { return j.starts[i+1] > along.start })
		count := along.countBelow(j.starts[slot+1])
		within := r
		within.axes = slices.Clone(r.axes)
		within.axes[j.axis].start, within.axes[j.axis].count = along.start-j.starts[slot], count
		if part := j.parts[slot]; part == nil {
			within.fill(j.fill)
		} else if inside, ok := within.clip(part.Shape, j.fill); ok {
			part.source.cover(b, inside)
		}
		r.at += count * along.stride
		along.start += count * along.step
		along.count -= count
	}
}
