package netcdf

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

const (
	notATime = math.MinInt64
	epoch    = "1970-01-01 00:00:00"
)

// timeUnit is one of NumPy's units in CF's terms.
type timeUnit struct {
	name string
	// multiple is how many of name make one of NumPy's.
	multiple int64
	// resolution is the unit in which xarray holds such times, if it can.
	resolution string
}

var timeUnits = map[string]timeUnit{
	"Y":  {"years", 1, ""},
	"M":  {"months", 1, ""},
	"W":  {"days", 7, "s"},
	"D":  {"days", 1, "s"},
	"h":  {"hours", 1, "s"},
	"m":  {"minutes", 1, "s"},
	"s":  {"seconds", 1, "s"},
	"ms": {"milliseconds", 1, "ms"},
	"us": {"microseconds", 1, "us"},
	"ns": {"nanoseconds", 1, "ns"},
	"ps": {"picoseconds", 1, ""},
	"fs": {"femtoseconds", 1, ""},
	"as": {"attoseconds", 1, ""},
}

var monthsIn = map[string]int64{"Y": 12, "M": 1}

// timeForm shows datetimes and timedeltas as whole numbers of a CF unit.
func timeForm(t dtype.Type) form {
	f := numberForm(dtype.Named("int64"), nil)
	unit, known := timeUnits[t.Unit]
	if !known {
		return f
	}
	if factor := t.Scale * unit.multiple; factor != 1 {
		f.convert = eachTime(func(ticks int64) int64 { return multiply(ticks, factor) })
	}
	explain := func(name, text string) { f.explanation = f.explanation.With(name, text) }

	if months := monthsIn[t.Unit]; t.Kind == dtype.Datetime && months > 0 {
		// CF's months and years are of equal length, and the calendar's are not.
		unit = timeUnits["D"]
		f.convert = eachTime(func(ticks int64) int64 { return daysBefore(multiply(ticks, months*t.Scale)) })
	}
	explain("units", unit.name)
	switch {
	case t.Kind == dtype.Timedelta && unit.resolution != "":
		explain("dtype", "timedelta64["+unit.resolution+"]")
	case t.Kind == dtype.Datetime && unit.resolution != "":
		explain("units", unit.name+" since "+epoch)
		explain("calendar", "proleptic_gregorian")
	case t.Kind == dtype.Datetime:
		// xarray refuses a whole file for a "since" in units finer than its own.
		explain("epoch", epoch)
	}
	return f
}

func eachTime(convert func(ticks int64) int64) dtype.Converter {
	return func(dst, src []byte) {
		for i := 0; i < len(src); i += 8 {
			putTicks(dst[i:], convert(int64(binary.LittleEndian.Uint64(src[i:]))))
		}
	}
}

func putTicks(dst []byte, ticks int64) { binary.LittleEndian.PutUint64(dst, uint64(ticks)) }

// multiply keeps NaT, and gives it for a product past 64 bits.
func multiply(ticks, factor int64) int64 {
	if largest := math.MaxInt64 / factor; ticks < -largest || ticks > largest {
		return notATime
	}
	return ticks * factor
}

// daysBefore counts the days from the epoch to the start of a month, counted from the epoch too.
func daysBefore(month int64) int64 {
	// The calendar repeats every 400 years.
	const cycleMonths, cycleDays, daySeconds = 400 * 12, 146097, 24 * 60 * 60
	const largest = (math.MaxInt64/cycleDays - 1) * cycleMonths
	if month < -largest || month > largest {
		return notATime
	}
	start := time.Date(1970, time.January+time.Month(month%cycleMonths), 1, 0, 0, 0, 0, time.UTC)
	return month/cycleMonths*cycleDays + start.Unix()/daySeconds
}
