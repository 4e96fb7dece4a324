package selection

import (
	"math"
	"regexp"

	"github.com/zarrfs/zarrfs/conventions/cftime"
)

func datePoint(t cftime.Instant) point { return point{t.Seconds, float64(t.Nanoseconds) / 1e9} }

func instantOf(p point) cftime.Instant {
	return cftime.Instant{Seconds: p.whole, Nanoseconds: int64(math.Round(p.part * 1e9))}
}

// A time of day may be written without colons, to which GDAL and NCO give a meaning in a file's name.
var (
	basicSeconds = regexp.MustCompile(`T(\d\d)(\d\d)(\d\d)`)
	basicMinutes = regexp.MustCompile(`T(\d\d)(\d\d)`)
)

// period gives the first and the last instant of the year, month, day and so on that a date names.
func (s *scale) period(text string) (first, last point, err error) {
	calendar := s.Time().Calendar
	t, precision, err := calendar.Parse(basicMinutes.ReplaceAllString(basicSeconds.ReplaceAllString(text, "T$1:$2:$3"), "T$1:$2"))
	if err != nil {
		return first, last, err
	}
	start, next := calendar.Period(t, precision)
	// A time zone may move the start off the hour or the day.
	return datePoint(t), datePoint(t.Add(next.Seconds-start.Seconds, next.Nanoseconds-start.Nanoseconds-1)), nil
}

// findDate resolves a single date. One that is coarser than the axis's step is its whole period. Any other is the position
// within its period, as a month's mean may be dated in the middle of it, or else the nearest. But a neighbour never stands in
// for a month or a year that a monthly or yearly axis lacks, nor for a day beyond the ends of a daily one.
func (s *scale) findDate(text string) (cut, error) {
	const longestMonth = 31.0 / 28 * 1.01 // against the shortest
	first, last, err := s.period(text)
	if err != nil {
		return cut{}, err
	}
	c, err := s.line.within(first, last)
	coarser := s.line.step > 0 && last.minus(first) > s.line.step*longestMonth
	if err != nil || coarser || len(c.Runs) > 0 {
		c.drop = !coarser && c.Length() == 1
		return c, err
	}
	const day = 24 * 60 * 60
	seconds := math.Round(last.minus(first))
	beyond := first.compare(s.line.high) > 0 || last.compare(s.line.low) < 0
	if seconds*longestMonth > s.line.step && (seconds > day || seconds == day && beyond) {
		return cut{}, nil
	}
	return s.findNearest(first, first)
}
