package cftime

import (
	"math"
	"math/big"
	"os"
	"strconv"
	"strings"
	"testing"
)

// The answers are those of Python's cftime; testdata/make_answers.py writes them.
func TestDatesAgreeWithPython(t *testing.T) {
	answers, err := os.ReadFile("testdata/answers.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(answers)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		e, err := Parse(fields[0], fields[1])
		ticks, _ := strconv.ParseInt(fields[2], 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		instant, ok := e.Instant(ticks)
		if got := string(e.Calendar.Date(instant).Append(nil, Second)); !ok || got != fields[3] {
			t.Errorf("%q gives %s", fields, got)
		}
		if parsed, _, err := e.Calendar.Parse(fields[3]); err != nil || e.Ticks(parsed).Cmp(big.NewRat(ticks, 1)) != 0 {
			t.Errorf("%q reads back as %v, %v", fields, e.Ticks(parsed), err)
		}
	}
}

func TestFloatsLoseTheirRoundingError(t *testing.T) {
	e, _ := Parse("days since 1850-01-01", "noleap")
	for ticks, want := range map[float64]string{
		365*170 + 1.0/24: "2020-01-01T01:00:00", -0.5: "1849-12-31T12:00:00", 1.5 / 86400: "1850-01-01T00:00:01.500",
	} {
		if instant, ok := e.InstantOfFloat(ticks); !ok || e.Calendar.Date(instant).String() != want {
			t.Errorf("%v is %v, want %s", ticks, e.Calendar.Date(instant), want)
		}
	}
	for _, ticks := range []float64{math.NaN(), math.Inf(1), 9.97e36, -1e18} {
		if _, ok := e.InstantOfFloat(ticks); ok {
			t.Errorf("%v is taken for a date", ticks)
		}
	}
}

func TestPeriods(t *testing.T) {
	for _, c := range []struct {
		calendar Calendar
		text     string
		seconds  int64
	}{
		{Standard, "2020", 366 * daySeconds}, {Standard, "1582-10", 21 * daySeconds}, {Julian, "1900-02", 29 * daySeconds},
		{Julian, "-1", 366 * daySeconds}, {Day360, "2021-02", 30 * daySeconds}, {NoLeap, "2020-12-31T23", 3600},
	} {
		instant, precision, err := c.calendar.Parse(c.text)
		if start, next := c.calendar.Period(instant, precision); err != nil || start != instant || next.Seconds-start.Seconds != c.seconds {
			t.Errorf("%s in %s: from %v to %v, %v", c.text, c.calendar, start, next, err)
		}
	}
}

func TestNumPyTicks(t *testing.T) {
	for _, c := range []struct {
		unit         string
		scale, ticks int64
		want         string
	}{{"M", 1, -1, "1969-12-01"}, {"Y", 10, 5, "2020-01-01"}, {"W", 1, 1, "1970-01-08"}, {"m", 15, 5, "1970-01-01T01:15:00"}, {"ns", 1, -1, "1969-12-31T23:59:59.999999999"}} {
		e, _ := NumPy(c.unit, c.scale)
		instant, _ := e.Instant(c.ticks)
		if got := e.Calendar.Date(instant).String(); got != c.want || e.Ticks(instant).Cmp(big.NewRat(c.ticks, 1)) != 0 {
			t.Errorf("%v gives %s, and back %v", c, got, e.Ticks(instant))
		}
	}
}

func TestUnusableUnitsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"months since 2000-01-01", "standard", "fixed length"}, {"days since 2001-02-29", "", "has no 2001-02-29"},
		{"days since 1582-10-10", "gregorian", "has no"}, {"days since 0000-01-01", "julian", "has no"},
		{"days since the flood", "", "not a date"}, {"days since 2000-01-01", "lunar", "lunar"},
	} {
		if _, err := Parse(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}
