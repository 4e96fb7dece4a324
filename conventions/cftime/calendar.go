// Package cftime turns the numbers of a CF time variable into dates and back, in every CF calendar.
package cftime

import (
	"fmt"
	"strings"
)

// Calendar is a way to number days.
type Calendar int

// The calendars of CF. Standard is Julian until 1582-10-04, and Gregorian from the next day, 1582-10-15.
const (
	Standard Calendar = iota
	ProlepticGregorian
	Julian
	NoLeap
	AllLeap
	Day360
)

var calendarNames = []string{"standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"}

// TAI has Gregorian days of equal length. CF's "utc" is absent, since its dates need a table of leap seconds.
var calendarAliases = map[string]Calendar{
	"": Standard, "gregorian": Standard, "tai": ProlepticGregorian, "365_day": NoLeap, "366_day": AllLeap,
}

// ParseCalendar reads a "calendar" attribute. Without one, the calendar is Standard.
func ParseCalendar(name string) (Calendar, error) {
	lower := strings.ToLower(strings.TrimSpace(name))
	for c, known := range calendarNames {
		if lower == known {
			return Calendar(c), nil
		}
	}
	if c, ok := calendarAliases[lower]; ok {
		return c, nil
	}
	return 0, fmt.Errorf("the calendar %q is none of %s", name, strings.Join(calendarNames, ", "))
}

func (c Calendar) String() string { return calendarNames[c] }

// The first day of the Gregorian calendar, 1582-10-15, counted from 1970-01-01.
const reformDay = -141427

// The days of a common year that precede each month, and its length.
var monthStarts = [13]int64{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// yearStart counts the days from 1970-01-01 to the start of a year, where the year 0 precedes the year 1.
// The Julian calendar shares the Gregorian count, so that Standard can change from one to the other.
func (c Calendar) yearStart(year int64) int64 {
	const gregorianYearOne, julianYearOne = -719162, -719164
	past := year - 1
	switch c {
	case NoLeap:
		return (year - 1970) * 365
	case AllLeap:
		return (year - 1970) * 366
	case Day360:
		return (year - 1970) * 360
	case Julian:
		return julianYearOne + past*365 + floorDiv(past, 4)
	default:
		return gregorianYearOne + past*365 + floorDiv(past, 4) - floorDiv(past, 100) + floorDiv(past, 400)
	}
}

// monthStart counts the days of a year that precede a month, from 1 to 13.
func monthStart(yearLength int64, month int) int64 {
	switch {
	case yearLength == 360:
		return 30 * int64(month-1)
	case month > 2:
		return monthStarts[month-1] + yearLength - 365
	}
	return monthStarts[month-1]
}

// lacksYearZero holds for the calendars in which the year -1 precedes the year 1.
func (c Calendar) lacksYearZero() bool { return c == Standard || c == Julian }

// dayNumber counts the days from 1970-01-01 to a date, and reports whether the calendar has that date.
func (c Calendar) dayNumber(year int64, month, day int) (int64, bool) {
	if month < 1 || month > 12 || year < -maxYear || year > maxYear {
		return 0, false
	}
	counted, rule := year, c
	if c.lacksYearZero() && year < 0 {
		counted++
	}
	if c == Standard && year*10000+int64(month*100+day) < 1582_10_15 {
		rule = Julian
	}
	start := rule.yearStart(counted)
	number := start + monthStart(rule.yearStart(counted+1)-start, month) + int64(day-1)
	y, m, d := c.dayAt(number)
	return number, y == year && m == month && d == day
}

// dayAt is the inverse of dayNumber.
func (c Calendar) dayAt(number int64) (year int64, month, day int) {
	rule := c
	if c == Standard && number < reformDay {
		rule = Julian
	}
	// Every calendar repeats after 400 years, so this estimate is off by a year at most.
	year = floorDiv((number-rule.yearStart(0))*400, rule.yearStart(400)-rule.yearStart(0))
	start, end := rule.yearStart(year), rule.yearStart(year+1)
	if number < start {
		year, start, end = year-1, rule.yearStart(year-1), start
	} else if number >= end {
		year, start, end = year+1, end, rule.yearStart(year+2)
	}
	month = int((number-start)/31) + 1
	if monthStart(end-start, month+1) <= number-start {
		month++
	}
	if c.lacksYearZero() && year <= 0 {
		year--
	}
	return year, month, int(number-start-monthStart(end-start, month)) + 1
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
