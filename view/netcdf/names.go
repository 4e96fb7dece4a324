package netcdf

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// nonCoordinatePrefix sets a variable apart, in HDF5, from a dimension of the same name. Readers remove it.
	nonCoordinatePrefix = "_nc4_non_coord_"
	// NetCDF allows 256 bytes; the rest is room for that prefix and for suffixes.
	maxNameBytes = 220
)

// legalName is the nearest name that NetCDF allows: in normal form C, without
// slashes, control characters or trailing spaces, and not led by ASCII punctuation.
func legalName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '/' || r < ' ' || r == unicode.MaxASCII {
			return '_'
		}
		return r
	}, norm.NFC.String(name))

	first, _ := utf8.DecodeRuneInString(name)
	fitsFirst := first == '_' || first > unicode.MaxASCII || unicode.IsLetter(first) || unicode.IsDigit(first)
	if name == "" || !fitsFirst || strings.HasPrefix(name, nonCoordinatePrefix) {
		name = "_" + name
	}
	if len(name) > maxNameBytes {
		name = strings.ToValidUTF8(name[:maxNameBytes], "")
	}
	if strings.HasSuffix(name, " ") {
		name += "_"
	}
	return name
}

// nameSet holds the names that are taken.
type nameSet map[string]bool

// give takes the first free name of name, name_1, name_2 and so on.
func (s nameSet) give(name string) string {
	given := name
	for n := 1; s[given]; n++ {
		given = name + "_" + strconv.Itoa(n)
	}
	s[given] = true
	return given
}

// giveAll takes a legal name for each wanted one. A name that can stay as it is never yields to one that changes.
func (s nameSet) giveAll(wanted []string) []string {
	given := make([]string, len(wanted))
	for i, name := range wanted {
		if !s[name] && legalName(name) == name {
			given[i] = s.give(name)
		}
	}
	for i, name := range wanted {
		if given[i] == "" {
			given[i] = s.give(legalName(name))
		}
	}
	return given
}
