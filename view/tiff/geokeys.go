package tiff

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/crs"
	"github.com/zarrfs/zarrfs/view/dataset"
)

// The tags of GeoTIFF.
const (
	tagPixelScale     = 33550
	tagTiepoint       = 33922
	tagTransformation = 34264
	tagGeoKeys        = 34735
	tagGeoText        = 34737
)

// The keys within tagGeoKeys, and their values.
const (
	keyModelType         = 1024
	keyRasterType        = 1025
	keyGeographicCRS     = 2048
	keyProjectedCRS      = 3072
	keyProjectedCitation = 3073

	modelProjected  = 1
	modelGeographic = 2
	pixelIsArea     = 1
	userDefined     = 32767
)

// GDAL takes any WKT from a citation that begins so, if the whole fits its buffer.
const (
	wktCitation      = "ESRI PE String = "
	maxCitationBytes = 2398
)

var errUnfitCRS = fmt.Errorf("GeoTIFF takes a CRS only as an EPSG code, or as WKT of up to %d bytes; data.nc has this one", maxCitationBytes)

// placeFields put a variable on the map, with its axis of role x as the columns and that of role y as the rows, each
// in its stored direction. They are nil if it has no place on a regular grid.
func placeFields(c dataset.Context, v dataset.Variable) ([]field, error) {
	if v.Model.OnMap() != nil {
		return nil, nil
	}
	t, err := v.Model.Grid(c.Reading)
	if errors.Is(err, conventions.ErrNoGrid) {
		c.Log.Warn("a TIFF file is not placed on the map", zap.String("variable", v.Name), zap.Error(err))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	fields, err := geoFields(t, v.Model.Place.CRS)
	if err != nil {
		c.Log.Warn("a TIFF file has coordinates but no CRS", zap.String("variable", v.Name), zap.Error(err))
		return geoFields(t, nil)
	}
	return fields, nil
}

// geoFields state a transform and a CRS, which may be nil.
func geoFields(t conventions.Transform, system *crs.CRS) ([]field, error) {
	// Readers take a pixel scale to be north up, whatever its sign.
	fields := []field{doubles(tagPixelScale, t[1], -t[5], 0), doubles(tagTiepoint, 0, 0, 0, t[0], t[3], 0)}
	if t.Turned() || t[1] < 0 || t[5] > 0 {
		fields = []field{doubles(tagTransformation, t[1], t[2], 0, t[0], t[4], t[5], 0, t[3], 0, 0, 0, 0, 0, 0, 0, 1)}
	}
	if system == nil {
		return fields, nil
	}
	model, key := uint16(modelProjected), [4]uint16{keyProjectedCRS, 0, 1}
	if system.Kind == crs.Geographic {
		model, key[0] = modelGeographic, keyGeographicCRS
	}
	if code, ok := system.EPSG(); ok && code > 0 && code < userDefined {
		key[3] = uint16(code)
	} else {
		// The bar ends a citation.
		citation := wktCitation + strings.NewReplacer("|", " ", "\x00", " ").Replace(system.ShortWKT()) + "|"
		if system.WKT == "" || len(citation) > maxCitationBytes {
			return nil, errUnfitCRS
		}
		model, key = userDefined, [4]uint16{keyProjectedCitation, tagGeoText, uint16(len(citation))}
		fields = append(fields, text(tagGeoText, citation))
	}
	// The directory is its version and the number of keys, then for each key its number, place, count and value.
	return append(fields, repeatedShorts(tagGeoKeys, 1,
		1, 1, 0, 3, keyModelType, 0, 1, model, keyRasterType, 0, 1, pixelIsArea, key[0], key[1], key[2], key[3])), nil
}

func doubles(tag uint16, values ...float64) field {
	const typeDouble = 12
	f := field{tag: tag, kind: typeDouble, count: int64(len(values))}
	for _, value := range values {
		f.data = le.AppendUint64(f.data, math.Float64bits(value))
	}
	return f
}

// repeatedShorts is a field that holds some values so many times over.
func repeatedShorts(tag uint16, times int64, values ...uint16) field {
	f := field{tag: tag, kind: typeShort, count: times * int64(len(values))}
	for range times {
		for _, value := range values {
			f.data = le.AppendUint16(f.data, value)
		}
	}
	return f
}
