package selection

import (
	"cmp"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
)

// turns are what may be added to a stored longitude to give the one that is asked for, the least first.
var turns = []float64{0, -360, 360, -720, 720}

// degrees is a longitude as a number.
func (s *scale) degrees(p point) float64 {
	zero, _ := s.around(0)
	if s.Coordinate == nil || !countsExactly(&s.Coordinate.Model.Values) {
		zero = point{}
	}
	return p.minus(zero)
}

// nearestLongitude finds the nearest position, however many turns away it is written.
func (s *scale) nearestLongitude(text string) (best cut, err error) {
	wanted, _ := parseNumber(text)
	least := math.Inf(1)
	for _, turn := range turns {
		c, err := s.findNearest(s.around(wanted - turn))
		if err != nil {
			return c, err
		} else if len(c.Runs) == 0 {
			continue
		}
		found, err := s.line.at(c.Runs[0].Start)
		if err != nil {
			return c, err
		}
		if distance := math.Abs(s.degrees(found) + turn - wanted); distance < least {
			best, least = c, distance
		}
	}
	if len(best.Runs) == 0 && s.line.direction == 0 && !s.auxiliary {
		return s.nearestOfRolled(wanted)
	}
	return best, nil
}

// nearestOfRolled is for a grid that has the seam in its middle, as 180 to 359 and then 0 to 179.
func (s *scale) nearestOfRolled(wanted float64) (best cut, err error) {
	least := s.line.step / 2 * (1 + 1e-6)
	err = s.line.scan(func(start int64, block []point) error {
		for i, p := range block {
			if distance := math.Abs(math.Remainder(s.degrees(p)-wanted, 360)); distance <= least {
				best, least = one(start+int64(i)), distance
			}
		}
		return nil
	})
	return best, err
}

// acrossSeam finds a range of longitudes. One that reaches beyond the stored ones goes on at their other end. It then runs
// from west to east, has the coordinates that were asked for, and holds no meridian twice.
func (s *scale) acrossSeam(ends []string) (cut, error) {
	west, _ := parseNumber(ends[0])
	east, _ := parseNumber(ends[1])
	west, east = min(west, east), max(west, east)
	within := func(west, east float64) (cut, error) {
		low, _ := s.around(west)
		_, high := s.around(east)
		return s.line.within(low, high)
	}
	plain, err := within(west, east)
	if err != nil || plain.Length() == s.Length {
		return plain, err
	}
	const apart = 1e-4 // more than a float32's error, and less than a map's step
	east = min(east, west+360-apart)
	// Where the axis has both 0 and 360, the one that needs the fewest turns stands for both.
	least, most, overlap := s.degrees(s.line.low), s.degrees(s.line.high), 0.0
	if most-least > 360-apart {
		overlap = most - least - 360 + apart
	}
	var runs []conventions.Run
	for _, turn := range turns {
		from, to := west, east
		if turn < 0 && overlap > 0 {
			to = min(to, most+turn-overlap)
		} else if turn > 0 && overlap > 0 {
			from = max(from, least+turn+overlap)
		}
		c, err := within(from-turn, to-turn)
		if err != nil {
			return c, err
		}
		for _, run := range c.Runs {
			run.Shift = turn
			runs = append(runs, run)
		}
	}
	if len(runs) == 1 && runs[0].Shift == 0 {
		return cut{Pick: conventions.Pick{Runs: runs}}, nil
	}
	return s.eastward(runs)
}

// eastward orders runs of longitudes from west to east.
func (s *scale) eastward(runs []conventions.Run) (c cut, err error) {
	type stretch struct {
		conventions.Run
		west float64
	}
	var stretches []stretch
	for _, run := range runs {
		// No array runs backwards, so a falling axis is turned round position by position. Runs with gaps may interleave.
		parts := int64(1)
		if len(runs) > 1 && (s.line.direction < 0 || run.Step > 1) {
			parts, run.Count = run.Count, 1
		}
		if int64(len(stretches))+parts > mostRuns {
			return c, errManyRuns
		}
		for range parts {
			p, err := s.line.at(run.Start)
			if err != nil {
				return c, err
			}
			stretches = append(stretches, stretch{run, s.degrees(p) + run.Shift})
			run.Start += run.Step
		}
	}
	slices.SortStableFunc(stretches, func(a, b stretch) int {
		if s.auxiliary { // Stations keep their order.
			return cmp.Compare(a.Start, b.Start)
		}
		return cmp.Compare(a.west, b.west)
	})
	for _, part := range stretches {
		if err := c.add(part.Run); err != nil {
			return c, err
		}
	}
	if s.Coordinate != nil {
		c.Shifted = s.Coordinate.WithBounds()
	}
	return c, nil
}
