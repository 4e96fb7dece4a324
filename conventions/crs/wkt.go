package crs

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// node is KEYWORD[...] in well-known text, or a bare value: a number, a word, or a text with its quotes.
type node struct {
	word     string
	children []*node
}

func element(keyword string, children ...*node) *node {
	return &node{keyword, slices.DeleteFunc(children, func(n *node) bool { return n == nil })}
}

func quoted(text string) *node { return &node{word: `"` + strings.ReplaceAll(text, `"`, `""`) + `"`} }

func number(f float64) *node { return &node{word: decimal(f)} }

func decimal(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

// Real definitions have a few kilobytes, and about eight levels.
const (
	maxWKTBytes = 64 << 10
	maxWKTDepth = 32
)

const (
	punctuation = `[](),"`
	spaces      = " \t\r\n"
)

// tokenize cuts WKT into words, quoted texts and punctuation. A quote that is never closed is a token of its own.
func tokenize(text string) (tokens []string) {
	for text = strings.TrimLeft(text, spaces); text != ""; {
		end := 0
		// A doubled quote within a text closes it and opens it again.
		for strings.HasPrefix(text[end:], `"`) && strings.Contains(text[end+1:], `"`) {
			end += strings.IndexByte(text[end+1:], '"') + 2
		}
		if end == 0 {
			if end = strings.IndexAny(text, punctuation+spaces); end < 0 {
				end = len(text)
			}
		}
		end = max(end, 1)
		tokens, text = append(tokens, text[:end]), strings.TrimLeft(text[end:], spaces)
	}
	return tokens
}

var errDamagedWKT = errors.New("the WKT is damaged or cut short")

func parseWKT(text string) (*node, error) {
	if len(text) > maxWKTBytes {
		return nil, fmt.Errorf("the WKT passes the limit of %d bytes", maxWKTBytes)
	}
	root, rest := parseNode(tokenize(text), maxWKTDepth)
	// ESRI appends a vertical system after a comma.
	if root == nil || len(rest) > 0 && rest[0] != "," {
		return nil, errDamagedWKT
	}
	return root, nil
}

// parseNode gives nil if the tokens do not begin with a whole node.
func parseNode(tokens []string, depth int) (n *node, rest []string) {
	if len(tokens) == 0 || depth == 0 || len(tokens[0]) == 1 && strings.ContainsAny(tokens[0], punctuation) {
		return nil, nil
	}
	n, rest = &node{word: tokens[0]}, tokens[1:]
	if len(rest) == 0 || rest[0] != "[" && rest[0] != "(" {
		return n, rest
	}
	n.word = strings.ToUpper(n.word)
	for {
		var child *node
		if child, rest = parseNode(rest[1:], depth-1); child == nil || len(rest) == 0 {
			return nil, nil
		}
		if n.children = append(n.children, child); rest[0] == "]" || rest[0] == ")" {
			return n, rest[1:]
		} else if rest[0] != "," {
			return nil, nil
		}
	}
}

func (n *node) String() string {
	if len(n.children) == 0 {
		return n.word
	}
	parts := make([]string, len(n.children))
	for i, child := range n.children {
		parts[i] = child.String()
	}
	return n.word + "[" + strings.Join(parts, ",") + "]"
}

// find gives the first child with one of the keywords, or nil.
func (n *node) find(keywords ...string) *node {
	for i := 0; n != nil && i < len(n.children); i++ {
		if slices.Contains(keywords, n.children[i].word) {
			return n.children[i]
		}
	}
	return nil
}

// text is a child's value without its quotes, or "".
func (n *node) text(i int) string {
	if n == nil || i >= len(n.children) {
		return ""
	}
	return strings.ReplaceAll(strings.Trim(n.children[i].word, `"`), `""`, `"`)
}

// descriptive are the elements that define nothing. Without them, WKT fits the 2,400 bytes that GDAL reads from a GeoTIFF.
var descriptive = []string{"USAGE", "SCOPE", "AREA", "BBOX", "REMARK", "ORDER", "ANCHOR"}

// essence leaves out what is descriptive, and names an ensemble of datums as one datum.
func (n *node) essence() *node {
	short := &node{word: n.word}
	if n.word == "ENSEMBLE" {
		return element("DATUM", quoted(strings.TrimSuffix(n.text(0), " ensemble")), n.find("ELLIPSOID"))
	}
	for _, child := range n.children {
		if !slices.Contains(descriptive, child.word) {
			short.children = append(short.children, child.essence())
		}
	}
	return short
}

var kindsByKeyword = map[string]Kind{
	"GEOGCS": Geographic, "GEOGCRS": Geographic, "GEOGRAPHICCRS": Geographic, "GEODCRS": Geographic, "GEODETICCRS": Geographic,
	"PROJCS": Projected, "PROJCRS": Projected, "PROJECTEDCRS": Projected, "DERIVEDPROJCRS": Projected,
	"LOCAL_CS": Unknown, "ENGCRS": Unknown, "ENGINEERINGCRS": Unknown,
}

func fromWKT(root *node, text string) (*CRS, error) {
	// A raster lies in the horizontal part of a compound system, which comes first.
	if (root.word == "COMPD_CS" || root.word == "COMPOUNDCRS") && len(root.children) > 1 {
		return fromWKT(root.children[1], text)
	}
	own := root
	if source := root.find("SOURCECRS"); root.word == "BOUNDCRS" && source != nil && len(source.children) > 0 {
		own = source.children[0]
	}
	kind, known := kindsByKeyword[own.word]
	if !known {
		return nil, fmt.Errorf("the WKT is a %.40s, which is no horizontal reference system", own.word)
	}
	c := &CRS{WKT: text, Kind: kind, essence: root.essence()}
	if id := own.find("ID", "AUTHORITY"); id.text(1) != "" {
		c.Code = FromCode(id.text(0), id.text(1)).Code
	}
	if name := own.text(0); name != unnamed && name != "unnamed" && name != "undefined" {
		c.Name = name
	}
	unit := own.find("UNIT", "LENGTHUNIT")
	if unit == nil {
		unit = own.find("AXIS").find("UNIT", "LENGTHUNIT")
	}
	if own.find("DERIVINGCONVERSION") != nil && kind == Geographic || strings.Contains(own.find("EXTENSION").text(1), "+proj=ob_tran") {
		c.Kind = Rotated
	} else if kind == Projected {
		c.Metres, _ = strconv.ParseFloat(unit.text(1), 64)
	}
	return c, nil
}
