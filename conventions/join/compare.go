package join

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

const (
	// A comparison reads boxes of at most boxBytes.
	boxBytes = 2 << 20
	// stringBytes is what a variable-length element is taken to need.
	stringBytes = 64
)

// comparison is the finding on whether all parts hold the same array. A nil one stands for none made.
type comparison struct {
	difference error
	reading    *zarrcore.Reading
}

// holds reports whether the values behind the finding are still current.
func (c *comparison) holds(ctx context.Context) bool {
	return c == nil || c.reading == nil || c.reading.Unchanged(ctx)
}

// expires is zero if the finding rests on no stored value.
func (c *comparison) expires() time.Time {
	if c == nil || c.reading == nil {
		return time.Time{}
	}
	return c.reading.ReadSet().Expires()
}

func (c *comparison) outcome() uint64 {
	if c != nil && c.difference == nil {
		return 1
	}
	return 0
}

// errDiffers ends a comparison at the first difference.
var errDiffers = errors.New("the values differ")

// compare looks at bits, and reads nothing if the metadata already tells the arrays apart.
func (j *joined) compare(ctx context.Context, arrays []*zarrcore.Array) (*comparison, error) {
	if lacking := slices.Index(arrays, nil); lacking >= 0 {
		having := slices.IndexFunc(arrays, present)
		return &comparison{difference: fmt.Errorf("%s has it and %s lacks it", j.parts[having].Name, j.parts[lacking].Name)}, nil
	}
	for i, a := range arrays {
		if !slices.Equal(a.Shape, arrays[0].Shape) {
			return &comparison{difference: j.differ(0, i, &conventions.Difference{What: "shape", A: fmt.Sprint(arrays[0].Shape), B: fmt.Sprint(a.Shape)})}, nil
		}
	}
	c := &comparison{reading: zarrcore.NewReading(ctx)}
	if len(arrays) == 1 {
		return c, nil
	}
	itemBytes := int64(arrays[0].Type.Size)
	if arrays[0].Type.Variable() {
		itemBytes = stringBytes
	}
	elements, countable := strided.Elements(arrays[0].Shape)
	if !countable {
		return nil, fmt.Errorf("the shape %v passes the limit of 2^63-1 elements", arrays[0].Shape)
	}
	for box := range boxes(arrays[0].Shape, elements, max(boxBytes/max(itemBytes, 1), 1)) {
		other, err := j.firstUnlike(ctx, c.reading, arrays, box, box.Elements()*itemBytes)
		if err != nil {
			return nil, err
		}
		if other > 0 {
			c.difference = fmt.Errorf("its values differ between %s and %s", j.parts[0].Name, j.parts[other].Name)
			break
		}
	}
	return c, nil
}

// firstUnlike gives the first part whose box differs from that of part 0, or -1.
func (j *joined) firstUnlike(ctx context.Context, r *zarrcore.Reading, arrays []*zarrcore.Array, box zarrcore.Box, bytes int64) (int, error) {
	digestOf := func(ctx context.Context, part int) (sum [sha256.Size]byte, err error) {
		err = j.budget.Rendering.Do(ctx, bytes, func() error {
			sum, err = digest(r, arrays[part], box, bytes)
			return err
		})
		return sum, err
	}
	want, err := digestOf(ctx, 0)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", j.parts[0].Name, err)
	}
	unlike := make([]bool, len(arrays))
	// Small work passes the gate uncounted, so the number of parts at a time bounds it.
	inFlight := min(max(j.budget.Of(allowance.Rendering)/max(bytes, 1), 1), partsInFlight)
	err = j.eachPart(ctx, int(inFlight), func(ctx context.Context, i int) error {
		got, err := digestOf(ctx, i)
		if unlike[i] = err == nil && got != want; unlike[i] {
			return errDiffers
		}
		return err
	})
	if other := slices.Index(unlike, true); other >= 0 {
		return other, nil
	}
	return -1, err
}

// digest holds at most so many bytes of values at once, or else a single string.
func digest(r *zarrcore.Reading, a *zarrcore.Array, box zarrcore.Box, bytes int64) (sum [sha256.Size]byte, err error) {
	if a.Type.Variable() {
		h := sha256.New()
		err = digestStrings(h, r, a, box, bytes)
		return [sha256.Size]byte(h.Sum(nil)), err
	}
	data := make([]byte, bytes)
	err = r.Read(a, box, data)
	return sha256.Sum256(data), err
}

// digestStrings cuts a box in halves until its strings fit a limit.
func digestStrings(h io.Writer, r *zarrcore.Reading, a *zarrcore.Array, box zarrcore.Box, limit int64) error {
	axis := slices.IndexFunc(box.Count, func(count int64) bool { return count > 1 })
	if axis < 0 {
		limit = math.MaxInt64
	}
	values, bytes, err := r.StringsWithin(a, box, limit)
	if err != nil || bytes <= limit {
		for _, value := range values {
			fmt.Fprintf(h, "%d:%s", len(value), value)
		}
		return err
	}
	half := zarrcore.Box{Start: slices.Clone(box.Start), Count: slices.Clone(box.Count)}
	half.Count[axis] /= 2
	if err := digestStrings(h, r, a, half, limit); err != nil {
		return err
	}
	half.Start[axis], half.Count[axis] = box.Start[axis]+half.Count[axis], box.Count[axis]-half.Count[axis]
	return digestStrings(h, r, a, half, limit)
}

// boxes covers the first elements of a shape with boxes of at most limit elements.
func boxes(shape []int64, elements, limit int64) iter.Seq[zarrcore.Box] {
	return func(yield func(zarrcore.Box) bool) {
		for from := int64(0); from < elements; from += min(limit, elements-from) {
			for box := range zarrcore.Boxes(shape, from, from+min(limit, elements-from)) {
				if !yield(box) {
					return
				}
			}
		}
	}
}
