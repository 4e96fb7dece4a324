package tiff

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/sample"
)

const tagGDALMetadata = 42112

// gdalMetadata is the XML in which GDAL keeps what TIFF has no tag for.
type gdalMetadata struct{ items bytes.Buffer }

// wholeFile stands in for a band's number in an item that belongs to none.
const wholeFile = -1

// add writes an item. A role makes it a property of the band, such as its scale, and not a note.
func (m *gdalMetadata) add(band int64, name, role, value string) {
	if value == "" {
		return
	}
	m.items.WriteString(`<Item name="` + escaped(name) + `"`)
	if band != wholeFile {
		fmt.Fprintf(&m.items, ` sample="%d"`, band)
	}
	if role != "" {
		m.items.WriteString(` role="` + role + `"`)
	}
	// GDAL unescapes a value twice.
	m.items.WriteString(">" + escaped(escaped(value)) + "</Item>")
}

func escaped(text string) string {
	var result strings.Builder
	_ = xml.EscapeText(&result, []byte(text)) // a Builder never fails
	return result.String()
}

// addPacking says what the numbers of a band stand for.
func (m *gdalMetadata) addPacking(band int64, values conventions.Values) {
	if values.Packed() {
		m.add(band, "SCALE", "scale", sample.Decimal(values.Scale))
		m.add(band, "OFFSET", "offset", sample.Decimal(values.Offset))
	}
	m.add(band, "UNITTYPE", "unittype", values.Unit)
}

func (m *gdalMetadata) fields() []field {
	if m.items.Len() == 0 {
		return nil
	}
	return []field{text(tagGDALMetadata, "<GDALMetadata>"+m.items.String()+"</GDALMetadata>")}
}

// packingFields give GDAL the scale, offset and unit of a variable with so many samples in a pixel. They may be nil.
func packingFields(v dataset.Variable, samples int64) []field {
	var m gdalMetadata
	for band := range samples {
		m.addPacking(band, v.Model.Values)
	}
	return m.fields()
}
