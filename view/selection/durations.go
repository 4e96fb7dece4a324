package selection

import (
	"math/big"
	"regexp"
	"strconv"
	"time"

	"github.com/zarrfs/zarrfs/conventions/cftime"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

var duration = regexp.MustCompile(`^(-?[0-9]+(?:\.[0-9]+)?) ?([A-Za-z]+)$`)

// timedelta is the coordinate's type, if that is NumPy's timedelta64.
func (s *scale) timedelta() (dtype.Type, bool) {
	if s.Coordinate == nil {
		return dtype.Type{}, false
	}
	t := s.Coordinate.Model.Values.Type
	return t, t.Kind == dtype.Timedelta
}

// tick is the nanoseconds that 1 stands for on an axis of durations, such as a forecast's lead time. It is 0 on any other.
func (s *scale) tick() int64 {
	if t, ok := s.timedelta(); ok {
		e, _ := cftime.NumPy(t.Unit, t.Scale)
		return e.Tick
	}
	length, _ := cftime.UnitLength(s.Unit)
	return length
}

// inOwnUnit spells a duration such as "6h" as a number of the axis's ticks. Other text stays as it is.
func (s *scale) inOwnUnit(text string) string {
	match, tick := duration.FindStringSubmatch(text), s.tick()
	if match == nil || tick == 0 {
		return text
	}
	length, known := cftime.UnitLength(match[2])
	ticks, ok := new(big.Rat).SetString(match[1])
	if !known || !ok {
		return text
	}
	if ticks.Mul(ticks, big.NewRat(length, tick)).IsInt() {
		return ticks.Num().String()
	}
	f, _ := ticks.Float64()
	return strconv.FormatFloat(f, 'g', -1, 64)
}

// hasTinyTicks tells durations that count less than seconds only because pandas does. Whoever writes 6 there means 6 hours or
// the like, and the position nearest to 6 ns is another one.
func (s *scale) hasTinyTicks() bool {
	_, ok := s.timedelta()
	return ok && s.tick() > 0 && s.tick() < int64(time.Second) && s.line.step*float64(s.tick()) >= float64(time.Second)
}
