package cftime

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

const (
	second     = 1_000_000_000 // in nanoseconds
	daySeconds = 24 * 60 * 60
	// maxYear keeps all arithmetic on seconds within 64 bits.
	maxYear    = 10_000_000_000
	maxSeconds = (maxYear - 2000) * 360 * daySeconds
)

// Instant is a time since 1970-01-01 00:00:00 UTC. Only instants of one calendar can be compared.
type Instant struct {
	Seconds     int64
	Nanoseconds int64 // from 0 to 999,999,999
}

// Compare orders two instants.
func (t Instant) Compare(other Instant) int {
	return cmp.Or(cmp.Compare(t.Seconds, other.Seconds), cmp.Compare(t.Nanoseconds, other.Nanoseconds))
}

// Add moves an instant.
func (t Instant) Add(seconds, nanoseconds int64) Instant {
	nanoseconds += t.Nanoseconds
	carry := floorDiv(nanoseconds, second)
	return Instant{t.Seconds + seconds + carry, nanoseconds - carry*second}
}

// Since is the number of nanoseconds from another instant to this one.
func (t Instant) Since(other Instant) *big.Int {
	n := big.NewInt(t.Seconds - other.Seconds)
	return n.Add(n.Mul(n, big.NewInt(second)), big.NewInt(t.Nanoseconds-other.Nanoseconds))
}

// Date is an instant as a calendar spells it, in UTC.
type Date struct {
	Year                                         int64
	Month, Day, Hour, Minute, Second, Nanosecond int
}

// Precision is the last field of a date that is given or shown.
type Precision int

// The precisions, coarsest first.
const (
	Year Precision = iota
	Month
	Day
	Hour
	Minute
	Second
	Fraction
)

// Date spells an instant.
func (c Calendar) Date(t Instant) Date {
	days := floorDiv(t.Seconds, daySeconds)
	seconds := int(t.Seconds - days*daySeconds)
	year, month, day := c.dayAt(days)
	return Date{year, month, day, seconds / 3600, seconds / 60 % 60, seconds % 60, int(t.Nanoseconds)}
}

// Instant is the inverse of Date. It fails for a date that the calendar lacks.
func (c Calendar) Instant(d Date) (Instant, error) {
	days, ok := c.dayNumber(d.Year, d.Month, d.Day)
	if !ok || min(d.Hour, d.Minute, d.Second) < 0 || d.Hour > 23 || d.Minute > 59 || d.Second > 59 {
		return Instant{}, fmt.Errorf("the %s calendar has no %s", c, d)
	}
	return Instant{days*daySeconds + int64(d.Hour*3600+d.Minute*60+d.Second), int64(d.Nanosecond)}, nil
}

// Period gives the start of the year, month, day and so on that holds an instant, and the start of the next.
func (c Calendar) Period(t Instant, p Precision) (start, next Instant) {
	if p == Fraction {
		return t, t.Add(0, 1)
	}
	if p >= Day {
		length := [...]int64{Day: daySeconds, Hour: 3600, Minute: 60, Second: 1}[p]
		start.Seconds = floorDiv(t.Seconds, length) * length
		return start, start.Add(length, 0)
	}
	d := c.Date(t)
	if p == Year {
		return c.monthAfter(d.Year, 1, 0), c.monthAfter(d.Year, 1, 12)
	}
	return c.monthAfter(d.Year, d.Month, 0), c.monthAfter(d.Year, d.Month, 1)
}

// monthAfter is the start of the month that comes so many months after the given one.
func (c Calendar) monthAfter(year int64, month int, months int64) Instant {
	if c.lacksYearZero() && year < 0 {
		year++
	}
	months += year*12 + int64(month-1)
	year = floorDiv(months, 12)
	month = int(months-year*12) + 1
	if c.lacksYearZero() && year <= 0 {
		year--
	}
	days, _ := c.dayNumber(year, month, 1)
	return Instant{Seconds: days * daySeconds}
}

// datePattern is ISO 8601 with what UDUNITS allows besides: single digits, a space for the T, and a spaced zone.
var datePattern = regexp.MustCompile(`(?i)^([-+]?\d{1,11})(?:-(\d\d?)(?:-(\d\d?)` +
	`(?:(?:T|\s+)(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:[.,](\d*))?)?)?)?` +
	`\s*(?:Z|UTC|GMT|([-+]|\s)(\d\d?)(?::?(\d\d))?)?)?)?$`)

// Parse reads a date such as 2020, 2020-07, 2020-07-01T06:00 or 1-1-1 0:0:0.0 +1:00, and tells how much of it is given.
func (c Calendar) Parse(text string) (Instant, Precision, error) {
	match := datePattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Instant{}, 0, fmt.Errorf("%q is not a date such as 2020-07-01 or 2020-07-01T06:00", text)
	}
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	fields, precision := [...]int{0, 1, 1, 0, 0, 0, 0}, Year
	for p := Year; p <= Fraction && match[1+p] != ""; p++ {
		fields[p], precision = number(match[1+p]), p
	}
	nanoseconds := number((match[1+Fraction] + "000000000")[:9])
	t, err := c.Instant(Date{int64(fields[Year]), fields[Month], fields[Day], fields[Hour], fields[Minute], fields[Second], nanoseconds})
	zone := int64(number(match[9])*3600 + number(match[10])*60)
	if match[8] == "-" {
		zone = -zone
	}
	return t.Add(-zone, 0), precision, err
}

// Precision is the coarsest one, down from Day, that shows all of the date.
func (d Date) Precision() Precision {
	switch {
	case d.Nanosecond != 0:
		return Fraction
	case d.Hour != 0 || d.Minute != 0 || d.Second != 0:
		return Second
	}
	return Day
}

// String is the date in ISO 8601, without a time of day that is midnight.
func (d Date) String() string { return string(d.Append(nil, d.Precision())) }

// Append spells the date in ISO 8601, as far as a precision. A fraction has 3, 6 or 9 digits.
func (d Date) Append(dst []byte, p Precision) []byte {
	year := d.Year
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	dst = appendPadded(dst, year, 1000)
	fields := [...]int{d.Month, d.Day, d.Hour, d.Minute, d.Second}
	for i, field := range fields[:min(p, Second)] {
		dst = append(dst, "--T::"[i], byte('0'+field/10), byte('0'+field%10))
	}
	if p == Fraction {
		fraction, leading := int64(d.Nanosecond), int64(second/10)
		for leading > 100 && fraction%1000 == 0 {
			fraction, leading = fraction/1000, leading/1000
		}
		dst = appendPadded(append(dst, '.'), fraction, leading)
	}
	return dst
}

// appendPadded writes n with at least as many digits as leading, a power of ten.
func appendPadded(dst []byte, n, leading int64) []byte {
	for ; leading > 1 && n < leading; leading /= 10 {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}
