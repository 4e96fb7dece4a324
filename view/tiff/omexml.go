package tiff

import (
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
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
	Interleaved    bool       `xml:",attr,omitempty"`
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
	SamplesPerPixel int64  `xml:",attr"`
}

type omeAnnotation struct {
	ID    string    `xml:",attr"`
	Pairs []omePair `xml:"Value>M"`
}

type omePair struct {
	Key   string `xml:"K,attr"`
	Value string `xml:",chardata"`
}

// Bio-Formats blanks every "&#" before it parses, so characters stand as they are or as named entities.
var withoutCharacterReferences = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&apos;", "&#x9;", "\t", "&#xA;", "\n", "&#xD;", "\r")

// omeXML describes the full resolution of an image, whose pages are in the array's own order.
func omeXML(name string, v dataset.Variable, h hyperstack, pixelType string) (layout.Layout, error) {
	document := omeDocument{Creator: "zarrfs", Image: omeImage{ID: "Image:0", Name: name, Pixels: omePixels{
		ID: "Pixels:0", DimensionOrder: dimensionOrder(h), Type: pixelType, Interleaved: h.length('S') > 1,
		Sizes: sizeAttributes(h), Channel: omeChannels(h),
	}}}
	document.Image.Pixels.TiffData.PlaneCount = h.planes()
	if pairs := annotationPairs(v, h); pairs != nil {
		document.Annotation = &omeAnnotation{ID: "Annotation:0", Pairs: pairs}
		document.Image.AnnotationRef = &omeReference{ID: document.Annotation.ID}
	}
	encoded, err := xml.Marshal(document)
	if err != nil {
		return nil, fmt.Errorf("writing OME-XML: %w", err)
	}
	text := xml.Header + withoutCharacterReferences.Replace(string(encoded))
	end := strings.Index(text, "</Pixels>")
	return layout.Concat(layout.Bytes([]byte(text[:end])), omePlanes(h), layout.Bytes([]byte(text[end:]))), nil
}

// dimensionOrder names all five roles, fastest first. The samples of colour count as channels.
func dimensionOrder(h hyperstack) string {
	order := []rune(h.pageRoles())
	if h.length('S') > 1 {
		order = append(order, 'C')
	}
	slices.Reverse(order)
	for _, role := range "CZT" {
		if !slices.Contains(order, role) {
			order = append(order, role)
		}
	}
	return "XY" + string(order)
}

func sizeAttributes(h hyperstack) []xml.Attr {
	var attributes []xml.Attr
	add := func(name string, value any) {
		attributes = append(attributes, xml.Attr{Name: xml.Name{Local: name}, Value: fmt.Sprint(value)})
	}
	for _, role := range "XYZT" {
		add("Size"+string(role), h.length(role))
	}
	add("SizeC", h.length('C')*h.length('S'))
	for _, role := range "XYZT" {
		a, name := h.axis(role), "PhysicalSize"+string(role)
		if role == 'T' {
			name = "TimeIncrement"
		}
		if unit := omeUnit(a, role); a.Step != 0 && unit != "" {
			add(name, math.Abs(a.Step))
			add(name+"Unit", unit)
		}
	}
	return attributes
}

func omeChannels(h hyperstack) []omeChannel {
	known := h.channels()
	if samples := h.length('S'); samples > 1 { // OME has one channel for all of them
		var names []string
		for _, c := range h.Channels {
			if c.Name != "" {
				names = append(names, c.Name)
			}
		}
		return []omeChannel{{ID: "Channel:0:0", Name: strings.Join(slices.Compact(names), ", "), SamplesPerPixel: samples}}
	} else if known == nil && h.length('C') <= mostPlainChannels {
		known = make([]conventions.Channel, h.length('C'))
	}
	channels := make([]omeChannel, len(known))
	for i, c := range known {
		channels[i] = omeChannel{ID: fmt.Sprintf("Channel:0:%d", i), Name: c.Name, SamplesPerPixel: 1}
		if c.HasColour {
			const opaque = 0xff
			channels[i].Color = int32(c.Colour<<8 | opaque)
		}
	}
	return channels
}

// annotationPairs carry what OME has no place for: the marker, the packing, and the name of the axis in each role.
func annotationPairs(v dataset.Variable, h hyperstack) []omePair {
	var pairs []omePair
	v.Model = h.Model
	for _, fact := range sample.Facts(v) {
		if fact.Name != sample.ChannelsFact || h.channels() == nil {
			pairs = append(pairs, omePair{fact.Name, fact.Value})
		}
	}
	for i, axis := range h.Axes {
		if axis.Name != "" {
			pairs = append(pairs, omePair{"Dimension" + strings.ReplaceAll(h.roles[i:i+1], "S", "C"), axis.Name})
		}
	}
	return pairs
}
