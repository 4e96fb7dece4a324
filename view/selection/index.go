package selection

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// cut is what a selection keeps of one axis.
type cut struct {
	conventions.Pick
	drop bool
}

func one(position int64) cut {
	return cut{Pick: conventions.Pick{Runs: []conventions.Run{{Start: position, Count: 1, Step: 1}}}, drop: true}
}

// mostRuns bounds the parts of one axis, each of which takes memory in every array that has the axis.
const mostRuns = 4096

var errManyRuns = fmt.Errorf("it matches more than %d separate stretches of the axis; select less", mostRuns)

// add appends a run, and joins it to the last one where it goes on from that. So equal positions give equal runs.
func (c *cut) add(run conventions.Run) error {
	if run.Count == 1 {
		run.Step = 1
	}
	if n := len(c.Runs); n > 0 && run.Count > 0 {
		last := &c.Runs[n-1]
		step := run.Start - (last.Start + (last.Count-1)*last.Step)
		if step > 0 && last.Shift == run.Shift && (last.Count == 1 || last.Step == step) && (run.Count == 1 || run.Step == step) {
			last.Count, last.Step = last.Count+run.Count, step
			return nil
		}
	}
	if len(c.Runs) == mostRuns {
		return errManyRuns
	}
	if run.Count > 0 {
		c.Runs = append(c.Runs, run)
	}
	return nil
}

// every keeps the first position, and then each step-th.
func (c cut) every(step int64) cut {
	thinned, skip := cut{Pick: conventions.Pick{Shifted: c.Shifted}}, int64(0)
	step = min(step, max(1, c.Length()))
	for _, run := range c.Runs {
		count := intmath.CeilDiv(max(0, run.Count-skip), step)
		// There are no more runs than before, so this cannot fail.
		_ = thinned.add(conventions.Run{Start: run.Start + skip*run.Step, Count: count, Step: run.Step * step, Shift: run.Shift})
		skip += count*step - run.Count
	}
	return thinned
}

// slice is the cut as a slice, if it is one.
func (c cut) slice() (zarrcore.Slice, bool) {
	if len(c.Runs) == 0 {
		return zarrcore.Slice{Step: 1}, true
	}
	run := c.Runs[0]
	return zarrcore.Slice{Start: run.Start, Count: run.Count, Step: run.Step, Drop: c.drop}, len(c.Runs) == 1 && run.Shift == 0
}

var integer = regexp.MustCompile(`^-?[0-9]+$`)

// indexCut reads an integer or a slice, for an axis of some length.
func indexCut(text string, length int64) (c cut, err error) {
	fields := strings.Split(strings.ReplaceAll(text, "..", ":"), ":")
	numbers, single := [...]int64{0, math.MaxInt64, 1}, len(fields) == 1
	for i, field := range fields {
		if i >= len(numbers) || !integer.MatchString(field) && (field != "" || single) {
			return c, fmt.Errorf("%q is neither an integer nor START:STOP:STEP", text)
		}
		if field != "" {
			// The only error left is overflow, which gives the nearest int64: past any axis, as is the number.
			numbers[i], _ = strconv.ParseInt(field, 10, 64)
		}
	}
	start, stop, step := clip(numbers[0], length), clip(numbers[1], length), numbers[2]
	switch {
	case step <= 0:
		return c, fmt.Errorf("the step in %q is not positive", text)
	case single && (numbers[0] < -length || numbers[0] >= length):
		return c, fmt.Errorf("index %s is out of range for a length of %d", text, length)
	case single:
		return one(start), nil
	case stop > start:
		err = c.add(conventions.Run{Start: start, Count: (stop-start-1)/step + 1, Step: step})
	}
	return c, err
}

func clip(index, length int64) int64 {
	if index < 0 {
		return max(index+length, 0)
	}
	return min(index, length)
}
