package cftime

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"strings"
)

// Encoding says how numbers stand for dates: as ticks since an epoch.
type Encoding struct {
	Calendar Calendar
	Epoch    Instant
	// Tick is the length of one in nanoseconds. It is 0 where a tick is some Months of the calendar, as in NumPy.
	Tick   int64
	Months int64
}

const day = daySeconds * second

// units are those of a fixed length, coarsest first, each with CF's name first and then NumPy's.
var units = []struct {
	length    int64
	spellings []string
}{
	{7 * day, []string{"weeks", "W", "week"}},
	{day, []string{"days", "D", "day", "d"}},
	{3600 * second, []string{"hours", "h", "hour", "hrs", "hr"}},
	{60 * second, []string{"minutes", "m", "minute", "mins", "min"}},
	{second, []string{"seconds", "s", "second", "secs", "sec"}},
	{second / 1000, []string{"milliseconds", "ms", "millisecond", "millisecs", "millisec", "msecs", "msec"}},
	{1000, []string{"microseconds", "us", "microsecond", "microsecs", "microsec"}},
	{1, []string{"nanoseconds", "ns", "nanosecond"}},
}

// UnitLength gives the nanoseconds in a unit such as "hours".
func UnitLength(name string) (int64, bool) {
	for _, unit := range units {
		for _, spelling := range unit.spellings {
			if strings.EqualFold(name, spelling) && spelling != "m" && spelling != "W" { // in CF, metres and watts
				return unit.length, true
			}
		}
	}
	return 0, false
}

// CoarsestUnit is the longest unit, up to days, of which each of these nanoseconds is a whole number.
func CoarsestUnit(lengths ...*big.Int) (name string, length int64) {
	common := new(big.Int)
	for _, n := range lengths {
		common.GCD(nil, nil, common, n)
	}
	for _, unit := range units[1:] {
		if name, length = unit.spellings[0], unit.length; new(big.Int).Rem(common, big.NewInt(length)).Sign() == 0 {
			break
		}
	}
	return name, length
}

// NumPyUnit is NumPy's name for a length that CoarsestUnit has given.
func NumPyUnit(length int64) string {
	for _, unit := range units {
		if unit.length == length {
			return unit.spellings[1]
		}
	}
	return ""
}

var unitsPattern = regexp.MustCompile(`(?is)^\s*(\S+)\s+since\s+(.*)$`)

// Since is the part of a "units" attribute that gives the epoch, such as "since 2020-01-01"; "" if there is none.
func Since(units string) string {
	if match := unitsPattern.FindStringSubmatch(units); match != nil {
		return "since " + match[2]
	}
	return ""
}

// CountsTime reports whether a "units" attribute has the form of a time's, usable or not.
func CountsTime(units string) bool { return unitsPattern.MatchString(units) }

// Parse reads the attributes "units" and "calendar".
func Parse(units, calendar string) (Encoding, error) {
	match := unitsPattern.FindStringSubmatch(units)
	if match == nil {
		return Encoding{}, fmt.Errorf("the units %q are not UNIT since DATE", units)
	}
	c, err := ParseCalendar(calendar)
	if err != nil {
		return Encoding{}, err
	}
	e := Encoding{Calendar: c}
	if e.Epoch, _, err = c.Parse(match[2]); err != nil {
		return Encoding{}, fmt.Errorf("the units %q: %w", units, err)
	}
	// Elsewhere, programs disagree on how long a month or a year is.
	switch unit := strings.TrimSuffix(strings.ToLower(match[1]), "s"); {
	case unit == "month" && c == Day360:
		e.Tick = 30 * day
	case unit == "common_year" && c == NoLeap:
		e.Tick = 365 * day
	default:
		var ok bool
		if e.Tick, ok = UnitLength(match[1]); !ok {
			return Encoding{}, fmt.Errorf("%q is not a unit of fixed length in the %s calendar", match[1], c)
		}
	}
	return e, nil
}

// NumPy is the encoding of a datetime64 whose tick is scale times a unit. It fails for ticks under a nanosecond.
func NumPy(unit string, scale int64) (Encoding, bool) {
	e := Encoding{Calendar: ProlepticGregorian}
	if months := map[string]int64{"Y": 12, "M": 1}[unit]; months > 0 {
		e.Months = months * scale
		return e, true
	}
	for _, known := range units {
		if known.spellings[1] == unit && scale <= math.MaxInt64/known.length {
			e.Tick = known.length * scale
		}
	}
	return e, e.Tick > 0
}

// Instant is the time that a whole number stands for. It fails beyond ten thousand million years.
func (e Encoding) Instant(ticks int64) (Instant, bool) {
	if e.Tick == 0 {
		if limit := maxYear / e.Months; ticks < -limit || ticks > limit {
			return Instant{}, false
		}
		return e.Calendar.monthAfter(1970, 1, ticks*e.Months), true
	}
	sign, magnitude := int64(1), uint64(ticks)
	if ticks < 0 {
		sign, magnitude = -1, -magnitude
	}
	high, low := bits.Mul64(magnitude, uint64(e.Tick))
	if high >= second {
		return Instant{}, false
	}
	seconds, nanoseconds := bits.Div64(high, low, second)
	t := e.Epoch.Add(sign*int64(seconds), sign*int64(nanoseconds))
	return t, seconds <= maxSeconds && -maxSeconds <= t.Seconds && t.Seconds <= maxSeconds
}

// InstantOfFloat is Instant for any number. What is finer than a microsecond, or than the float can tell, is taken for
// rounding error: 1/24 of a day is one o'clock.
func (e Encoding) InstantOfFloat(ticks float64) (Instant, bool) {
	whole := math.Floor(ticks)
	if !(math.Abs(whole) < math.MaxInt64) {
		return Instant{}, false
	}
	t, ok := e.Instant(int64(whole))
	resolution, spacing := 1000.0, (math.Nextafter(math.Abs(ticks), math.Inf(1))-math.Abs(ticks))*float64(e.Tick)
	if e.Tick <= 1000 {
		resolution = 1
	}
	for resolution < spacing && resolution < second {
		resolution *= 10
	}
	return t.Add(0, int64(math.Round((ticks-whole)*float64(e.Tick)/resolution))*int64(resolution)), ok
}

// Ticks is the exact number that stands for an instant.
func (e Encoding) Ticks(t Instant) *big.Rat {
	if e.Tick > 0 {
		return new(big.Rat).SetFrac(t.Since(e.Epoch), big.NewInt(e.Tick))
	}
	d := e.Calendar.Date(t)
	start, next := e.Calendar.Period(t, Month)
	months := new(big.Rat).SetFrac(t.Since(start), next.Since(start))
	months.Add(months, big.NewRat((d.Year-1970)*12+int64(d.Month-1), 1))
	return months.Quo(months, big.NewRat(e.Months, 1))
}
