package netcdf

import (
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
)

// How strongly a dimension is taken for time.
const (
	notTime = iota
	namedLikeTime
	namedTime
	holdsDates
	holdsDatesAndNamedTime
)

var calendarWords = []string{"t", "date", "year", "month", "day", "hour"}

// chooseRecordDimension makes the group's time dimension unlimited, as ncra and
// ncrcat need. There is at most one, since cdo takes the unlimited one for time.
func (s *scope) chooseRecordDimension(variables []*variable) {
	for _, d := range s.used {
		if d.unlimited && d.length > 0 {
			return // an ancestor's
		}
	}
	trailing := map[*dimension]bool{}
	for _, v := range variables {
		for axis, d := range v.dimensions {
			trailing[d] = trailing[d] || axis > 0
		}
	}

	var best *dimension
	bestRank := notTime
	for _, d := range s.defined {
		rank := d.timeRank()
		// cdo drops a variable whose time is not its first axis, so a mere hint must not make it so.
		if rank > bestRank && (rank > namedLikeTime || !trailing[d]) {
			best, bestRank = d, rank
		}
	}
	if best != nil {
		best.unlimited = true
	}
}

func (d *dimension) timeRank() int {
	name := strings.ToLower(d.name)
	dates := d.coordinate != nil && conventions.CoordinateRole(&d.coordinate.Array.Description) == conventions.RoleTime
	switch {
	case dates && name == "time":
		return holdsDatesAndNamedTime
	case dates:
		return holdsDates
	case name == "time":
		return namedTime
	case strings.Contains(name, "time") || slices.Contains(calendarWords, name):
		return namedLikeTime
	}
	return notTime
}
