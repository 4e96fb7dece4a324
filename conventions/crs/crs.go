// Package crs reads a coordinate reference system in the forms that stores give it, and writes it in those that
// GDAL takes from a file. It holds no database of projections: a code stays a code.
package crs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// Kind is what the coordinates of a CRS are.
type Kind int

// The kinds of CRS. That of a bare code is mostly Unknown. Rotated is longitude and latitude around another pole.
const (
	Unknown Kind = iota
	Geographic
	Projected
	Rotated
)

// CRS is a coordinate reference system. It has a Code, a WKT or both.
type CRS struct {
	// Code is such as "EPSG:32633".
	Code string
	WKT  string
	Name string
	Kind Kind
	// Metres is the length of the unit of a projection's coordinates, or 0 if unknown.
	Metres float64
	// essence is the WKT without what only describes it.
	essence *node
}

// WGS84 is longitude and latitude as GPS gives them.
var WGS84 = FromCode("EPSG", "4326")

// commonGeographic are the codes of longitude and latitude that stores use most. Any other code still reaches the
// reader, which looks it up.
var commonGeographic = []string{"4326", "4979", "4269", "4267", "4258", "4283", "4490", "4612", "4674", "6318", "6668", "7844"}

// FromCode is the CRS that an authority lists under a code.
func FromCode(authority, code string) *CRS {
	c := &CRS{Code: strings.ToUpper(authority) + ":" + code}
	if c.Code == "OGC:CRS84" { // it differs only in the order of the axes, which rasters do not follow
		c.Code = "EPSG:4326"
	}
	if number, ok := strings.CutPrefix(c.Code, "EPSG:"); ok && slices.Contains(commonGeographic, number) {
		c.Kind = Geographic
	}
	return c
}

// A code may be bare, or stand in a URN, in a URL, or in the old syntax of PROJ.
var codePatterns = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^(?:\+init=)?([a-z]\w*):(\w+)(?:\+\d+)?(?:\s+\+(?:no_defs|type=crs))*$`),
	regexp.MustCompile(`(?i)^urn:ogc:def:crs:(\w+):[\d.]*:(\w+)$`),
	regexp.MustCompile(`(?i)^https?://www\.opengis\.net/def/crs/(\w+)/[\d.]+/(\w+)$`),
}

// Parse reads an EPSG number, a code, WKT of either version, a PROJ string or PROJJSON.
func Parse(given any) (*CRS, error) {
	if number, ok := jsondoc.Int(given); ok && number > 0 {
		return FromCode("EPSG", strconv.FormatInt(number, 10)), nil
	}
	text, _ := given.(string)
	text = strings.TrimSpace(text)
	for _, pattern := range codePatterns {
		if match := pattern.FindStringSubmatch(text); match != nil {
			if _, err := strconv.Atoi(match[2]); err == nil || !strings.EqualFold(match[1], "EPSG") {
				return FromCode(match[1], match[2]), nil
			}
		}
	}
	if object, ok := given.(jsondoc.Object); ok {
		return fromJSON(object)
	}
	switch {
	case strings.HasPrefix(text, "{"):
		object, err := jsondoc.ParseObject([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("the PROJJSON is damaged: %w", err)
		}
		return fromJSON(object)
	case strings.Contains(text, "[") || strings.Contains(text, "("):
		root, err := parseWKT(text)
		if err != nil {
			return nil, err
		}
		return fromWKT(root, text)
	case strings.Contains(text, "+proj="):
		return fromPROJ(text), nil
	}
	return nil, fmt.Errorf("%s is not a code, WKT, PROJJSON or a PROJ string", jsondoc.Brief(given))
}

// EPSG is the number of an EPSG code.
func (c *CRS) EPSG() (int, bool) {
	digits, ok := strings.CutPrefix(c.Code, "EPSG:")
	number, err := strconv.Atoi(digits)
	return number, ok && err == nil
}

// ShortWKT is the least WKT that defines the CRS. It is "" for a bare code.
func (c *CRS) ShortWKT() string {
	if c.essence == nil {
		return ""
	}
	return c.essence.String()
}

// Equal reports whether two systems are known to be the same. Either may be nil.
func (c *CRS) Equal(other *CRS) bool {
	switch {
	case c == nil || other == nil:
		return c == other
	case c.Code != "" && other.Code != "":
		return c.Code == other.Code
	}
	return c.ShortWKT() == other.ShortWKT()
}

func (c *CRS) String() string {
	switch {
	case c == nil:
		return "none"
	case c.Code != "" && c.Name != "":
		return c.Code + " (" + c.Name + ")"
	}
	return cmp.Or(c.Code, c.Name, c.ShortWKT())
}
