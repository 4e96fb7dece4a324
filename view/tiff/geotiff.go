package tiff

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

const maxBands = math.MaxUint16

// HasGeo reports whether a variable has a data.geo.tif. It reads the coordinates of x and y.
func HasGeo(r *zarrcore.Reading, v dataset.Variable) bool {
	_, err := newMapRaster(r, v)
	return err == nil
}

// BuildGeo lays a variable out as a tiled GeoTIFF, north up, with a band for each position on its other axes.
func BuildGeo(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	r, err := newMapRaster(c.Reading, v)
	if err != nil {
		return nil, err
	}
	return layOutMap(c, []mapLevel{{r}}, nil)
}

// A mapLevel is the variables of one resolution, on one grid. Their bands follow one another.
type mapLevel []*mapRaster

func (l mapLevel) bands() (bands int64) {
	for _, r := range l {
		bands += r.bands
	}
	return bands
}

// BuildGeoPyramid is BuildGeo for the levels of a multiscale group, in any order. The finest is the image, and the
// others are its overviews.
func BuildGeoPyramid(c dataset.Context, groups []*dataset.Group) (layout.Layout, error) {
	levels, skipped, err := mapLevels(c.Reading, groups)
	if err != nil {
		return nil, err
	}
	for _, reason := range skipped {
		c.Log.Warn("left something out of a GeoTIFF file", zap.String("reason", reason))
	}
	return layOutMap(c, levels, skipped)
}

// HasGeoPyramid is HasGeo for the levels of a multiscale group.
func HasGeoPyramid(r *zarrcore.Reading, groups []*dataset.Group) bool {
	_, _, err := mapLevels(r, groups)
	return err == nil
}

// mapLevels chooses the variables that become bands, and the levels that can be their overviews. It says why the
// others are left out.
func mapLevels(reading *zarrcore.Reading, groups []*dataset.Group) (levels []mapLevel, skipped []string, err error) {
	var firstReason error
	names := map[*mapRaster]string{}
	for _, g := range groups {
		var level mapLevel
		for _, v := range g.Variables {
			r, err := newMapRaster(reading, v.Interpreted())
			switch {
			case err == nil:
				level, names[r] = append(level, r), g.Name
			case !errors.Is(err, layout.ErrUnfit):
				return nil, nil, err
			case len(v.Array.Shape) >= 2:
				skipped = append(skipped, fmt.Sprintf("%s of level %s: %v", v.Name, g.Name, err))
				if firstReason == nil {
					firstReason = fmt.Errorf("the level %s: %w", g.Name, err)
				}
			}
		}
		for _, s := range g.Skipped {
			skipped = append(skipped, fmt.Sprintf("%s of level %s: %s", s.Name, g.Name, s.Reason))
		}
		if level != nil {
			levels = append(levels, level)
		}
	}
	if levels == nil {
		return nil, nil, cmp.Or(firstReason, fmt.Errorf("%w: no level holds a map", layout.ErrUnfit))
	}
	slices.SortStableFunc(levels, func(a, b mapLevel) int { return cmp.Compare(b[0].width*b[0].height, a[0].width*a[0].height) })
	full := largestAlike(levels[0])
	for _, r := range levels[0] {
		if !slices.Contains(full, r) {
			skipped = append(skipped, fmt.Sprintf("%s: its type, missing-data marker or grid differs from %s's", r.Name, full[0].Name))
		}
	}
	if full.bands() > maxBands {
		return nil, nil, errTooManyBands
	}
	chosen := []mapLevel{full}
	for _, level := range levels[1:] {
		if overview, err := full.overviewIn(level); err != nil {
			skipped = append(skipped, fmt.Sprintf("the level %s: %v", names[level[0]], err))
		} else {
			chosen = append(chosen, overview)
		}
	}
	for _, level := range chosen {
		for _, r := range level {
			r.tileWidth, r.tileHeight = level[0].tileWidth, level[0].tileHeight
		}
	}
	return chosen, skipped, nil
}

// largestAlike is the most variables that can be the bands of one file.
func largestAlike(level mapLevel) (largest mapLevel) {
	for _, model := range level {
		alike := slices.DeleteFunc(slices.Clone(level), func(r *mapRaster) bool { return !r.sameSamples(model) || !r.sameGrid(model) })
		if len(alike) > len(largest) {
			largest = alike
		}
	}
	return largest
}

// overviewIn finds the level's variables in a coarser one. GeoTIFF gives an overview no place and no scale of its own.
func (l mapLevel) overviewIn(coarser mapLevel) (overview mapLevel, err error) {
	for _, full := range l {
		i := slices.IndexFunc(coarser, func(r *mapRaster) bool { return r.Name == full.Name })
		if i < 0 {
			return nil, fmt.Errorf("it lacks %s", full.Name)
		}
		r, a, b := coarser[i], full.Model.Values, coarser[i].Model.Values
		switch {
		case !r.sameSamples(full) || !slices.Equal(r.bandShape(), full.bandShape()) || a.Scale != b.Scale || a.Offset != b.Offset:
			return nil, fmt.Errorf("its %s has other bands, or another type, packing or missing-data marker", full.Name)
		case !r.covers(full) || overview != nil && !r.sameGrid(overview[0]):
			return nil, fmt.Errorf("its %s covers another area", full.Name)
		}
		overview = append(overview, r)
	}
	return overview, nil
}

// layOutMap writes classic TIFF unless that is too small, since more programs read it.
func layOutMap(c dataset.Context, levels []mapLevel, skipped []string) (layout.Layout, error) {
	metadata, err := describeBands(c.Reading, levels[0], skipped)
	if err != nil {
		return nil, err
	}
	f := &mapFile{flavour: classic, levels: levels}
	described := slices.Concat(levels[0][0].place, metadata.fields())
	if f.layOut(described); f.Size() < 0 || f.Size() > math.MaxUint32 {
		f.flavour = bigTIFF
		f.layOut(described)
	}
	// The names of many bands take megabytes.
	allowance.BorrowFor(allowance.FromContext(c.Context()), f, f.directoryBytes)
	return f, nil
}

// A mapFile is a GeoTIFF: the header, a chained directory for each level, each level's tables, and the tiles.
type mapFile struct {
	layout.Layout
	flavour
	levels         []mapLevel
	directoryBytes int64
}

func (f *mapFile) layOut(described []field) {
	// The size of the directories does not depend on the offsets in them, so a first pass finds where all else lies.
	tablesAt, tilesAt := make([]int64, len(f.levels)), make([]int64, len(f.levels))
	var parts []layout.Layout
	for range 2 {
		directories := f.header()
		for i, level := range f.levels {
			fields := slices.Concat(level.fields(f.flavour, tablesAt[i], tilesAt[i]), described)
			if i > 0 {
				const reducedResolution = 1
				fields = append(level.fields(f.flavour, tablesAt[i], tilesAt[i]), long(tagSubfileType, reducedResolution))
			}
			at, next := int64(len(directories)), int64(0)
			if i+1 < len(f.levels) {
				next = at + int64(len(f.appendDirectory(nil, fields, at, 0)))
			}
			directories = f.appendDirectory(directories, fields, at, next)
		}
		f.directoryBytes, parts = int64(len(directories)), []layout.Layout{layout.Bytes(directories)}
		end := f.directoryBytes
		place := func(part layout.Layout) { parts, end = append(parts, part), end+part.Size() }
		for i, level := range f.levels {
			tablesAt[i] = end
			place(f.table(level.tiles(), func(tile int64) int64 { return tilesAt[i] + level.position(tile)*level[0].tileBytes() }))
			place(f.table(level.tiles(), func(int64) int64 { return level[0].tileBytes() }))
		}
		place(layout.Zeros(-end & (pixelAlignment - 1)))
		for i, level := range f.levels {
			tilesAt[i] = end
			for _, r := range level {
				place(r.pixels())
			}
		}
	}
	f.Layout = layout.Concat(parts...)
}

func (f *mapFile) table(count int64, entry func(i int64) int64) layout.Layout {
	flavour := f.flavour
	return layout.Records(count, flavour.offsetSize, func(dst []byte, i int64) { flavour.appendOffset(dst[:0], entry(i)) })
}

func (l mapLevel) tiles() int64 { return l.bands() * l[0].down() * l[0].across() }

// position is where among the level's tiles one lies, which TIFF numbers by band, row and column.
func (l mapLevel) position(tile int64) (position int64) {
	perBand := l[0].down() * l[0].across()
	for _, r := range l {
		if tile < r.bands*perBand {
			return position + r.position(tile/perBand, tile%perBand/r.across(), tile%r.across())
		}
		position, tile = position+r.bands*perBand, tile-r.bands*perBand
	}
	return position
}

// fields describe the samples and tiles of a level.
func (l mapLevel) fields(f flavour, tablesAt, tilesAt int64) []field {
	const (
		tagPlanar, tagExtra                            = 284, 338
		uncompressed, blackIsZero, rgb, inBands        = 1, 1, 2, 2
		unspecifiedExtra, unassociatedAlpha     uint16 = 0, 2
	)
	r, bands := l[0], l.bands()
	photometric, extra, extras := int64(blackIsZero), unspecifiedExtra, bands-1
	if len(l) == 1 && r.Model.Colour && len(r.Array.Shape) == 3 && r.encoding.Type.Name == "uint8" {
		photometric, extra, extras = rgb, unassociatedAlpha, bands-3
	}
	offsets, counts := tablesAt, tablesAt+l.tiles()*f.offsetSize
	if l.tiles() == 1 { // a table of one entry stands in the field itself
		offsets, counts = tilesAt, r.tileBytes()
	}
	fields := []field{
		long(tagWidth, r.width), long(tagHeight, r.height), long(tagTileWidth, r.tileWidth), long(tagTileHeight, r.tileHeight),
		short(tagCompression, uncompressed), short(tagPhotometric, photometric), short(tagSamplesPerPixel, bands), short(tagPlanar, inBands),
		repeatedShorts(tagBitsPerSample, bands, uint16(8*r.encoding.Type.Size)),
		repeatedShorts(tagSampleFormat, bands, uint16(sampleFormats[r.encoding.Type.Name])),
		{tag: tagTileOffsets, kind: f.offsetType, count: l.tiles(), value: offsets},
		{tag: tagTileByteCounts, kind: f.offsetType, count: l.tiles(), value: counts},
	}
	if extras > 0 {
		fields = append(fields, repeatedShorts(tagExtra, extras, extra))
	}
	if marker := r.noData(); marker != "" {
		fields = append(fields, text(tagGDALNoData, marker))
	}
	return fields
}

// noData is "" for complex numbers, of which GDAL would compare only the real part.
func (r *mapRaster) noData() string {
	if r.Array.Type.Kind == dtype.Complex {
		return ""
	}
	return sample.Marker(&r.Array.Description)
}

func (r *mapRaster) sameSamples(other *mapRaster) bool {
	return r.encoding.Type.Equal(other.encoding.Type) && r.noData() == other.noData()
}

func (r *mapRaster) sameGrid(other *mapRaster) bool {
	return r.width == other.width && r.height == other.height && r.cornersWithin(other, 0.01)
}

// covers allows for the last pixel of an overview, which is rounded up or down.
func (r *mapRaster) covers(finer *mapRaster) bool { return r.cornersWithin(finer, 0.999) }

// cornersWithin reports whether two rasters have one CRS, and their corners lie within so many of r's pixels.
func (r *mapRaster) cornersWithin(other *mapRaster, pixels float64) bool {
	t := r.transform
	for _, corner := range [][2]float64{{0, 0}, {1, 0}, {0, 1}} {
		at := func(m *mapRaster) (x, y float64) {
			return m.transform.Apply(corner[0]*float64(m.width), corner[1]*float64(m.height))
		}
		x, y := at(r)
		otherX, otherY := at(other)
		if math.Abs(x-otherX) > pixels*math.Hypot(t[1], t[2]) || math.Abs(y-otherY) > pixels*math.Hypot(t[4], t[5]) {
			return false
		}
	}
	return r.Model.Place.CRS.Equal(other.Model.Place.CRS)
}

func unfitMap(err error) error {
	if errors.Is(err, conventions.ErrNoGrid) {
		return fmt.Errorf("%w: %w", layout.ErrUnfit, err)
	}
	return err
}
