package ome

import (
	"math"
	"strings"

	"github.com/zarrfs/zarrfs/view/dataset"
)

// A Unit is a length or a time.
type Unit struct {
	Kind   string
	Name   string // as OME-Zarr spells it
	Symbol string // as OME-XML spells it
	// The size in meters or seconds is factor × 10^power, kept apart so that metric conversions round once.
	factor float64
	power  int
}

var units = indexUnits()

var asciiSymbols = strings.NewReplacer("µ", "u", "Å", "angstrom")

func indexUnits() map[string]Unit {
	list := []Unit{
		{Space, "angstrom", "Å", 1, -10}, {Space, "inch", "in", 254, -4}, {Space, "foot", "ft", 3048, -4},
		{Space, "yard", "yd", 9144, -4}, {Space, "mile", "mi", 1609344, -3}, {Space, "parsec", "pc", 3.085677581491367, 16},
		{Time, "minute", "min", 60, 0}, {Time, "hour", "h", 3600, 0}, {Time, "day", "d", 86400, 0},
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
			Unit{Space, prefix.name + "meter", prefix.symbol + "m", 1, prefix.power},
			Unit{Time, prefix.name + "second", prefix.symbol + "s", 1, prefix.power})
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
	unit, ok := units[otherSpellings.Replace(spelling)]
	return unit, ok
}

// ASCII is the unit's symbol for headers that allow nothing else.
func (u Unit) ASCII() string { return asciiSymbols.Replace(u.Symbol) }

// Symbol returns a short spelling of a unit in ASCII, or the text itself if it is not a known unit.
func Symbol(spelling string) string {
	if unit, ok := LookupUnit(spelling); ok {
		return unit.ASCII()
	}
	return spelling
}

// StepIn converts the step of an axis to another unit. It fails unless both are known and of one kind.
func StepIn(axis dataset.Spacing, unit string) (float64, bool) {
	from, known := LookupUnit(axis.Unit)
	to, _ := LookupUnit(unit)
	if !known || from.Kind != to.Kind || axis.Step == 0 {
		return 0, false
	}
	step := axis.Step * from.factor / to.factor
	if from.power < to.power {
		return step / math.Pow10(to.power-from.power), true
	}
	return step * math.Pow10(from.power-to.power), true
}
