package conventions

import (
	"math"
	"strings"
)

// A Unit is a length or a time.
type Unit struct {
	IsTime bool
	Name   string // as OME-Zarr spells it
	Symbol string // as OME-XML spells it
	// The size in meters or seconds is factor × 10^power, kept apart so that metric conversions round once.
	factor float64
	power  int
}

var knownUnits = indexUnits()

var asciiSymbols = strings.NewReplacer("µ", "u", "Å", "angstrom")

func indexUnits() map[string]Unit {
	list := []Unit{
		{false, "angstrom", "Å", 1, -10}, {false, "inch", "in", 254, -4}, {false, "foot", "ft", 3048, -4},
		{false, "yard", "yd", 9144, -4}, {false, "mile", "mi", 1609344, -3}, {false, "parsec", "pc", 3.085677581491367, 16},
		{true, "minute", "min", 60, 0}, {true, "hour", "h", 3600, 0}, {true, "day", "d", 86400, 0},
	}
	for _, prefix := range []struct {
		name, symbol string
		power        int
	}{
		{"yocto", "y", -24}, {"zepto", "z", -21}, {"atto", "a", -18}, {"femto", "f", -15}, {"pico", "p", -12},
		{"nano", "n", -9}, {"micro", "µ", -6}, {"milli", "m", -3}, {"centi", "c", -2}, {"deci", "d", -1}, {"", "", 0},
		{"hecto", "h", 2}, {"kilo", "k", 3}, {"mega", "M", 6}, {"giga", "G", 9}, {"tera", "T", 12},
		{"peta", "P", 15}, {"exa", "E", 18}, {"zetta", "Z", 21}, {"yotta", "Y", 24},
	} {
		list = append(list,
			Unit{false, prefix.name + "meter", prefix.symbol + "m", 1, prefix.power},
			Unit{true, prefix.name + "second", prefix.symbol + "s", 1, prefix.power})
	}
	index := map[string]Unit{}
	for _, unit := range list {
		for _, spelling := range []string{unit.Name, unit.Name + "s", unit.Symbol, unit.ASCII()} {
			index[spelling] = unit
		}
	}
	index["micron"], index["microns"], index["sec"] = index["um"], index["um"], index["s"]
	return index
}

// The Greek mu and the angstrom sign look like the micro sign and the letter Å.
var otherSpellings = strings.NewReplacer("\u03bc", "µ", "\u212b", "Å", "metre", "meter")

// LookupUnit finds a unit by its name or symbol.
func LookupUnit(spelling string) (Unit, bool) {
	spelling = otherSpellings.Replace(strings.TrimSpace(spelling))
	unit, ok := knownUnits[spelling]
	const longestSymbol = 3 // case tells symbols apart, but not names
	if !ok && len(spelling) > longestSymbol {
		unit, ok = knownUnits[strings.ToLower(spelling)]
	}
	return unit, ok
}

// ASCII is the unit's symbol for headers that allow nothing else.
func (u Unit) ASCII() string { return asciiSymbols.Replace(u.Symbol) }

// UnitSymbol returns a short spelling of a unit in ASCII, or the text itself if it is not a known unit.
func UnitSymbol(spelling string) string {
	if unit, ok := LookupUnit(spelling); ok {
		return unit.ASCII()
	}
	return spelling
}

// IsLength reports whether a spelling is that of a known unit of length.
func IsLength(spelling string) bool {
	unit, ok := LookupUnit(spelling)
	return ok && !unit.IsTime
}

// ConvertUnit converts a length or a time. It fails unless both units are known and of one kind.
func ConvertUnit(value float64, from, to string) (float64, bool) {
	source, known := LookupUnit(from)
	target, wanted := LookupUnit(to)
	if !known || !wanted || source.IsTime != target.IsTime {
		return 0, false
	}
	if source.factor != target.factor {
		value = value * source.factor / target.factor
	}
	if source.power < target.power {
		return value / math.Pow10(target.power-source.power), true
	}
	return value * math.Pow10(source.power-target.power), true
}
