package crs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// lengthParameters are the parameters that version 1 of WKT counts in the unit of the coordinates.
var lengthParameters = []string{"false_easting", "false_northing", "satellite_height", "height"}

// WKTIn is a projection's WKT for coordinates in a unit of so many metres. It is "" for a bare code, and for any other
// kind of CRS.
func (c *CRS) WKTIn(metres float64) string {
	if c.essence == nil || c.Kind != Projected || c.Metres <= 0 {
		return ""
	}
	return c.essence.converted(c.Metres, metres).String()
}

var unitNames = map[float64]string{1: "metre", 1000: "kilometre"}

// converted takes the projected system within a node from one unit to another, each of so many metres.
func (n *node) converted(from, to float64) *node {
	projected := kindsByKeyword[n.word] == Projected
	result := &node{word: n.word}
	for _, child := range n.children {
		switch word := child.word; {
		case word == "ID" || word == "AUTHORITY": // the code is that of the other unit
			continue
		case !projected && n.word != "AXIS":
			if kindsByKeyword[word] == Projected || word == "SOURCECRS" {
				child = child.converted(from, to)
			}
		case word == "UNIT" || word == "LENGTHUNIT":
			child = element(word, quoted(cmp.Or(unitNames[to], unnamed)), number(to))
		case word == "AXIS":
			child = child.converted(from, to)
		case word == "PARAMETER" && slices.Contains(lengthParameters, strings.ToLower(child.text(0))):
			length, _ := strconv.ParseFloat(child.text(1), 64)
			child = element(word, child.children[0], number(length*from/to))
		case word == "EXTENSION" && child.text(0) == "PROJ4":
			terms := slices.DeleteFunc(strings.Fields(child.text(1)), func(term string) bool {
				return strings.HasPrefix(term, "+units=") || strings.HasPrefix(term, "+to_meter=")
			})
			child = element(word, child.children[0], quoted(strings.Join(append(terms, "+to_meter="+decimal(to)), " ")))
		}
		result.children = append(result.children, child)
	}
	return result
}
