package tiff

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/ome"
	"github.com/zarrfs/zarrfs/view/sample"
)

// omeTypes has OME's name for each type of sampleFormats that it knows.
var omeTypes = map[string]string{
	"uint8": "uint8", "uint16": "uint16", "uint32": "uint32", "int16": "int16", "int32": "int32",
	"float32": "float", "float64": "double", "complex64": "complex", "complex128": "double-complex",
}

// Channel elements are optional; past this many they are written only if they have something to say.
const mostPlainChannels = 4096

type omeDocument struct {
	XMLName    xml.Name       `xml:"http://www.openmicroscopy.org/Schemas/OME/2016-06 OME"`
	Creator    string         `xml:",attr"`
	Image      omeImage       `xml:"Image"`
	Annotation *omeAnnotation `xml:"StructuredAnnotations>MapAnnotation"`
}

type omeImage struct {
	ID            string `xml:",attr"`
	Name          string `xml:",attr,omitempty"`
	Pixels        omePixels
	AnnotationRef *omeReference
}

type omeReference struct {
	ID string `xml:",attr"`
}

type omePixels struct {
	ID             string     `xml:",attr"`
	DimensionOrder string     `xml:",attr"`
	Type           string     `xml:",attr"`
	BigEndian      bool       `xml:",attr"`
	Sizes          []xml.Attr `xml:",any,attr"`
	Channel        []omeChannel
	TiffData       struct {
		IFD        int64 `xml:",attr"`
		PlaneCount int64 `xml:",attr"`
	}
}

type omeChannel struct {
	ID              string `xml:",attr"`
	Name            string `xml:",attr,omitempty"`
	Color           int32  `xml:",attr,omitempty"` // RGBA
	SamplesPerPixel int    `xml:",attr"`
}

type omeAnnotation struct {
	ID    string    `xml:",attr"`
	Pairs []omePair `xml:"Value>M"`
}

type omePair struct {
	Key   string `xml:"K,attr"`
	Value string `xml:",chardata"`
}

// omeXML describes the full resolution of an image, whose pages are in the array's own order.
func omeXML(image *ome.Image, v dataset.Variable, e sample.Encoding) (string, error) {
	h := newHyperstack(v)
	document := omeDocument{Creator: "zarrfs", Image: omeImage{ID: "Image:0", Name: image.Name, Pixels: omePixels{
		ID: "Pixels:0", DimensionOrder: dimensionOrder(h), Type: omeTypes[e.Type.Name],
		Sizes: sizeAttributes(h), Channel: omeChannels(image.Channels, h.length('C')),
	}}}
	document.Image.Pixels.TiffData.PlaneCount = h.planes()
	if pairs := annotationPairs(h, sample.Marker(&v.Array.Description)); pairs != nil {
		document.Annotation = &omeAnnotation{ID: "Annotation:0", Pairs: pairs}
		document.Image.AnnotationRef = &omeReference{ID: document.Annotation.ID}
	}
	encoded, err := xml.Marshal(document)
	if err != nil {
		return "", fmt.Errorf("writing OME-XML: %w", err)
	}
	return xml.Header + asciiXML(string(encoded)), nil
}

// dimensionOrder names all five roles, fastest first.
func dimensionOrder(h hyperstack) string {
	order := []rune(h.roles)
	slices.Reverse(order)
	for _, role := range "CZT" {
		if !slices.Contains(order, role) {
			order = append(order, role)
		}
	}
	return string(order)
}

func sizeAttributes(h hyperstack) []xml.Attr {
	var attributes []xml.Attr
	add := func(name string, value any) {
		attributes = append(attributes, xml.Attr{Name: xml.Name{Local: name}, Value: fmt.Sprint(value)})
	}
	for _, role := range "XYZCT" {
		add("Size"+string(role), h.length(role))
	}
	for _, role := range "XYZ" {
		if axis := h.spacing(role); axis.Step > 0 {
			symbol := "reference frame" // no unit at all would mean micrometers
			if unit, _ := ome.LookupUnit(axis.Unit); unit.Kind == ome.Space {
				symbol = unit.Symbol
			}
			add("PhysicalSize"+string(role), axis.Step)
			add("PhysicalSize"+string(role)+"Unit", symbol)
		}
	}
	time := h.spacing('T')
	if unit, _ := ome.LookupUnit(time.Unit); time.Step > 0 && unit.Kind == ome.Time {
		add("TimeIncrement", time.Step)
		add("TimeIncrementUnit", unit.Symbol)
	}
	return attributes
}

// omeChannels uses the hints only if there is one for each channel: otherwise none can be matched.
func omeChannels(hints []ome.Channel, count int64) []omeChannel {
	if int64(len(hints)) != count {
		if count > mostPlainChannels {
			return nil
		}
		hints = make([]ome.Channel, count)
	}
	channels := make([]omeChannel, count)
	for i, hint := range hints {
		channels[i] = omeChannel{ID: fmt.Sprintf("Channel:0:%d", i), Name: hint.Name, SamplesPerPixel: 1}
		if hint.HasColor {
			const opaque = 0xff
			channels[i].Color = int32(hint.Color<<8 | opaque)
		}
	}
	return channels
}

// annotationPairs carry what OME has no place for: the marker, and the name of the axis in each role.
func annotationPairs(h hyperstack, marker string) []omePair {
	var pairs []omePair
	if marker != "" {
		pairs = append(pairs, omePair{"_FillValue", marker})
	}
	for i, axis := range h.axes {
		if axis.Name != "" {
			pairs = append(pairs, omePair{"Dimension" + h.roles[i:i+1], axis.Name})
		}
	}
	return pairs
}

// asciiXML writes other characters as references, since a TIFF tag of text is ASCII to many readers.
func asciiXML(document string) string {
	var b strings.Builder
	for _, r := range document {
		if r > unicode.MaxASCII {
			fmt.Fprintf(&b, "&#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
