package selection

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// point is a coordinate's value in a form that orders integers, floats and dates exactly. A float is all in part. The
// others have a whole number, of seconds for a date, and a part from 0 to 1. A missing value has the part NaN.
type point struct {
	whole int64
	part  float64
}

var (
	lowest  = point{math.MinInt64, math.Inf(-1)}
	highest = point{math.MaxInt64, math.Inf(1)}
)

func (p point) missing() bool { return math.IsNaN(p.part) }

func (p point) compare(q point) int {
	if p.whole != q.whole {
		return cmp.Compare(p.whole, q.whole)
	}
	return cmp.Compare(p.part, q.part)
}

func (p point) minus(q point) float64 {
	if (p.whole < 0) == (q.whole < 0) {
		return float64(p.whole-q.whole) + (p.part - q.part)
	}
	return float64(p.whole) - float64(q.whole) + (p.part - q.part)
}

// ReadError says that a selection could not be resolved because the store failed, and not because it is wrong.
type ReadError struct{ error }

func (e ReadError) Unwrap() error { return e.error }

// A coordinate is read in blocks, which never span two chunks.
const blockLength = 8 << 10

// errUnsorted ends a search that has met values out of order. It is then repeated as a scan.
var errUnsorted = errors.New("the coordinate is not sorted")

// line is the numbers or dates along one axis, and finds positions by them. While the values that it has seen are in
// order it searches, and reads few blocks. Otherwise it reads them all. It is not for concurrent use, but a copy is.
type line struct {
	conventions.Axis
	reading *zarrcore.Reading
	// direction is 1 if the values rise, -1 if they fall, and 0 if they are not sorted.
	direction int
	// low and high are the extremes, and step is the usual distance between neighbours, or 0.
	low, high point
	step      float64

	// seen has the ends of the blocks that a search has read, by position. The latest block is kept whole.
	seen     []sighting
	start    int64
	block    []point
	scanning bool
}

type sighting struct {
	position int64
	value    point
}

// openLine reads the ends of an axis that is not empty. It checks the order of all values if asked to, or if that is cheap.
func openLine(r *zarrcore.Reading, a conventions.Axis, checkAll bool) (*line, error) {
	const fewChunks, fewValues, someChunks, someValues = 4, 4 << 20, 16, 64 << 10
	l := &line{Axis: a, reading: r}
	last, err := l.at(a.Length - 1)
	if err != nil {
		return nil, err
	}
	first, err := l.at(0)
	if err != nil {
		return nil, err
	}
	if l.direction, l.low, l.high = 1, first, last; first.compare(last) > 0 {
		l.direction, l.low, l.high = -1, last, first
	}
	l.seen = []sighting{{0, first}, {a.Length - 1, last}}
	l.step = l.usualStep()
	if first.missing() || last.missing() || !l.inOrder(first, l.block) {
		return l, l.giveUpOrder()
	}
	if a.Coordinate == nil {
		l.step = math.Abs(a.Step)
		return l, nil
	}
	chunks := intmath.CeilDiv(a.Length, a.Coordinate.Array.ChunkShape[0])
	if checkAll || l.seemsToOverlap() || chunks <= fewChunks && a.Length <= fewValues || chunks <= someChunks && a.Length <= someValues {
		before := first
		err = l.scan(func(_ int64, block []point) error {
			if !l.inOrder(before, block) {
				return errUnsorted
			}
			before = block[len(block)-1]
			return nil
		})
	}
	if errors.Is(err, errUnsorted) {
		err = l.giveUpOrder()
	}
	return l, err
}

// seemsToOverlap reports whether the axis starts with an even step, at which its positions would not fit between its ends.
// That is the sign of series that were put one after another although they overlap.
func (l *line) seemsToOverlap() bool {
	if len(l.block) < 2 {
		return false
	}
	step := math.Abs(l.block[len(l.block)-1].minus(l.block[0])) / float64(len(l.block)-1)
	for i := 1; i < len(l.block); i++ {
		if math.Abs(math.Abs(l.block[i].minus(l.block[i-1]))-step) > step/1e6 {
			return false
		}
	}
	return step*(float64(l.Length)-1.5) > l.high.minus(l.low)
}

// usualStep is the median step of the present block, or the axis's mean step if that is shorter.
func (l *line) usualStep() float64 {
	var steps []float64
	for i := 1; i < len(l.block); i++ {
		if step := math.Abs(l.block[i].minus(l.block[i-1])); step > 0 {
			steps = append(steps, step)
		}
	}
	mean := l.high.minus(l.low) / float64(max(1, l.Length-1))
	if slices.Sort(steps); len(steps) == 0 {
		return mean
	}
	return min(mean, steps[(len(steps)-1)/2])
}

// giveUpOrder finds the extremes of an axis that has turned out not to be sorted.
func (l *line) giveUpOrder() error {
	l.direction, l.low, l.high = 0, highest, lowest
	err := l.scan(func(_ int64, block []point) error {
		for _, p := range block {
			if !p.missing() && p.compare(l.low) < 0 {
				l.low = p
			}
			if !p.missing() && p.compare(l.high) > 0 {
				l.high = p
			}
		}
		return nil
	})
	l.step = l.usualStep()
	return err
}

func (l *line) inOrder(before point, values []point) bool {
	for _, p := range values {
		if p.missing() || p.compare(before)*l.direction < 0 {
			return false
		}
		before = p
	}
	return true
}

// at is the value at a position. It leaves that position's block in l.block.
func (l *line) at(position int64) (point, error) {
	if position < l.start || position-l.start >= int64(len(l.block)) {
		if err := l.load(position); err != nil {
			return point{}, ReadError{fmt.Errorf("the coordinate %s: %w", l.Label(), err)}
		}
	}
	return l.block[position-l.start], nil
}

func (l *line) load(position int64) error {
	c, chunk := l.Coordinate, l.Length
	if c != nil {
		chunk = c.Array.ChunkShape[0]
	}
	inChunk := position % chunk / blockLength * blockLength
	start := position - position%chunk + inChunk
	block := make([]point, min(blockLength, chunk-inChunk, l.Length-start))
	if c == nil {
		for i := range block {
			block[i].part = l.Origin + float64(start+int64(i))*l.Step
		}
		l.start, l.block = start, block
		return nil
	}
	size, a := c.Array.Type.Size, c.Array
	if !l.scanning {
		a = a.Described(a.Description) // Another array, so that jumping about is not taken for a reader who goes on.
	}
	items := make([]byte, len(block)*size)
	if err := l.reading.Read(a, zarrcore.Box{Start: []int64{start}, Count: []int64{int64(len(block))}}, items); err != nil {
		return err
	}
	for i := range block {
		block[i] = pointOf(&c.Model.Values, items[i*size:][:size])
	}
	l.start, l.block = start, block
	return nil
}

// countsExactly tells the values that are whole numbers, some of which no float holds.
func countsExactly(v *conventions.Values) bool { return v.Type.Kind != dtype.Float && !v.Packed() }

func pointOf(v *conventions.Values, item []byte) point {
	switch {
	case v.Time != nil:
		if t, ok := v.Instant(item); ok {
			return datePoint(t)
		}
	case !countsExactly(v):
		return point{part: v.Float(item)}
	case v.IsMissing(item):
	case v.Type.Name == "uint64":
		return point{whole: v.Integer(item) + math.MinInt64}
	default:
		return point{whole: v.Integer(item)}
	}
	return point{part: math.NaN()}
}

// scan visits all blocks in order.
func (l *line) scan(visit func(start int64, block []point) error) error {
	l.scanning = true
	defer func() { l.scanning = false }()
	for start := int64(0); start < l.Length; start += int64(len(l.block)) {
		if _, err := l.at(start); err != nil {
			return err
		}
		if err := visit(start, l.block); err != nil {
			return err
		}
	}
	return nil
}

// search finds the first position that has reached a value, or with past set has gone beyond it. It guesses from the
// values on either side, which is right at once on an even axis, and halves the rest every other time if that fails.
func (l *line) search(target point, past bool) (int64, error) {
	reached := func(p point) bool {
		order := p.compare(target) * l.direction
		return order > 0 || order == 0 && !past
	}
	for tries := 0; ; tries++ {
		i := sort.Search(len(l.seen), func(i int) bool { return reached(l.seen[i].value) })
		if i == 0 {
			return 0, nil
		} else if i == len(l.seen) {
			return l.Length, nil
		}
		before, after := l.seen[i-1], l.seen[i]
		gap := after.position - before.position
		if gap == 1 {
			return after.position, nil
		}
		share := target.minus(before.value) / after.value.minus(before.value)
		if tries > 2 && tries%2 == 1 || !(share >= 0 && share <= 1) {
			share = 0.5
		}
		if _, err := l.at(before.position + min(max(1, int64(share*float64(gap))), gap-1)); err != nil {
			return 0, err
		}
		from, to := max(before.position+1, l.start), min(after.position, l.start+int64(len(l.block)))
		between := l.block[from-l.start : to-l.start]
		if !l.inOrder(l.block[0], l.block) || !l.inOrder(before.value, []point{between[0], between[len(between)-1], after.value}) {
			return 0, errUnsorted
		}
		// Remember the values around the place where the block reaches the target.
		k := sort.Search(len(between), func(k int) bool { return reached(between[k]) })
		var found []sighting
		for k := max(0, k-1); len(found) < 2 && k < len(between); k++ {
			found = append(found, sighting{from + int64(k), between[k]})
		}
		l.seen = slices.Concat(l.seen[:i], found, l.seen[i:])
	}
}

// within finds the positions whose values are from low to high, both included, in their stored order.
func (l *line) within(low, high point) (c cut, err error) {
	if low.compare(high) > 0 {
		return c, nil
	}
	if l.direction == 0 {
		err = l.collect(&c, low, high)
		return c, err
	}
	from, to := low, high
	if l.direction < 0 {
		from, to = high, low
	}
	start, err := l.search(from, false)
	stop := start
	if err == nil {
		stop, err = l.search(to, true)
	}
	if errors.Is(err, errUnsorted) {
		if err = l.giveUpOrder(); err == nil {
			return l.within(low, high)
		}
	}
	if err == nil {
		err = c.add(conventions.Run{Start: start, Count: stop - start, Step: 1})
	}
	return c, err
}

func (l *line) collect(c *cut, low, high point) error {
	return l.scan(func(start int64, block []point) error {
		for i, p := range block {
			if !p.missing() && p.compare(low) >= 0 && p.compare(high) <= 0 {
				if err := c.add(conventions.Run{Start: start + int64(i), Count: 1, Step: 1}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// nearest finds the position nearest to a value on a sorted axis. As in xarray, the larger value wins a
// tie. The position is -1 if the axis is not sorted, or if the value lies more than half a step beyond an end.
func (l *line) nearest(target point, slack float64) (int64, error) {
	if l.direction == 0 {
		return -1, nil
	}
	next, err := l.search(target, false)
	if errors.Is(err, errUnsorted) {
		return -1, l.giveUpOrder()
	} else if err != nil {
		return -1, err
	}
	first := max(0, min(next-1, l.Length-2))
	second := min(first+1, l.Length-1)
	p, err := l.at(first)
	if err != nil {
		return -1, err
	}
	q, err := l.at(second)
	if err != nil {
		return -1, err
	}
	position, distance := first, math.Abs(p.minus(target))
	if other := math.Abs(q.minus(target)); other < distance || other == distance && l.direction > 0 {
		position, distance = second, other
	}
	if step := cmp.Or(math.Abs(q.minus(p)), math.Abs(l.Step)); !(distance <= step/2+slack) {
		position = -1
	}
	return position, nil
}
