package tiff

import (
	"slices"

	"github.com/zarrfs/zarrfs/view/layout"
)

// Pixels start on a page boundary, so that aligned reads take whole elements and rows.
const pixelAlignment = 4096

// A file is a TIFF in which the position of everything is arithmetic:
//
//	header
//	for each level: a directory for each page; the offset of every segment; the byte counts of one plane
//	the attachments
//	for each level: its pixels
//
// The pages of the first level are chained, and each names the same page of the other levels as SubIFDs.
// Directories stand together, away from the pixels, because some readers walk them all on opening.
type file struct {
	flavour
	first    []attachment // in the file's first directory
	shared   []field      // in every directory
	fullOnly []field      // in those of the first level
	// chained makes the levels, of one page each, follow each other as pages and not as SubIFDs.
	chained bool
	levels  []level
}

// An attachment is a field whose value may be large, and so is made only when it is read.
type attachment struct {
	field
	content layout.Layout
}

func description(text layout.Layout) attachment {
	return attachment{field{tag: tagDescription, kind: typeASCII, count: text.Size() + 1}, layout.Concat(text, layout.Zeros(1))}
}

// A level is a raster and its places in the file.
type level struct {
	raster
	directoriesAt, offsetsAt, countsAt, pixelsAt int64
	firstSize, directorySize                     int64 // the file's first directory is longer by the attachments
}

func (l *level) directoryAt(page int64) int64 {
	if page == 0 {
		return l.directoriesAt
	}
	return l.directoriesAt + l.firstSize + (page-1)*l.directorySize
}

func (f *file) pages() int64 { return f.levels[0].planes }

// layOut places the rasters, finest first.
func (f file) layOut(rasters ...raster) layout.Layout {
	f.levels, f.first = make([]level, len(rasters)), slices.Clone(f.first)
	for i, r := range rasters {
		if r.pixels.Size() < 0 {
			return r.pixels
		}
		f.levels[i].raster = r
	}
	parts, end := []layout.Layout{layout.Bytes(f.header())}, f.headerSize()
	// Should end overflow, so does the size of the whole, and the file is never read.
	place := func(part layout.Layout) (at int64) {
		parts, at, end = append(parts, part), end, end+part.Size()
		return at
	}
	for i := range f.levels {
		l := &f.levels[i]
		l.firstSize, l.directorySize = int64(len(f.directory(nil, i, 0))), int64(len(f.directory(nil, i, 1)))
		l.directoriesAt = place(f.directories(i, 0, 1, l.firstSize))
		place(f.directories(i, 1, f.pages()-1, l.directorySize))
		if l.segments > 1 {
			l.offsetsAt = place(f.table(l.planes*l.segments, l.segmentAt))
			l.countsAt = place(f.table(l.segments, l.segmentSize))
		}
	}
	for i := range f.first {
		if a := &f.first[i]; a.content.Size() > f.offsetSize {
			a.value = place(a.content)
			place(layout.Zeros(end & 1))
		} else { // it stands in the field itself
			a.data = make([]byte, a.content.Size())
			_ = a.content.Gather(nil, a.data, 0) // attachments read no array, and so cannot fail
		}
	}
	place(layout.Zeros(-end & (pixelAlignment - 1)))
	for i := range f.levels {
		f.levels[i].pixelsAt = place(f.levels[i].pixels)
	}
	return layout.Concat(parts...)
}

// segmentAt is the offset of a segment, counted through all planes.
func (l *level) segmentAt(i int64) int64 {
	return l.pixelsAt + i/l.segments*l.planeBytes + i%l.segments*l.segmentBytes
}

func (l *level) segmentSize(i int64) int64 {
	return min(l.segmentBytes, l.planeBytes-i*l.segmentBytes)
}

func (f *file) table(count int64, entry func(i int64) int64) layout.Layout {
	return layout.Records(count, f.offsetSize, func(dst []byte, i int64) { f.appendOffset(dst[:0], entry(i)) })
}

func (f *file) directories(level int, firstPage, count, size int64) layout.Layout {
	return layout.Records(count, size, func(dst []byte, i int64) { f.directory(dst[:0], level, firstPage+i) })
}

// directory appends the directory of one page at one level.
func (f *file) directory(dst []byte, level int, page int64) []byte {
	l := &f.levels[level]
	fields := append(append(make([]field, 0, 20), f.shared...), l.geometry...)
	fields = f.appendSegmentFields(fields, l, l.planeOf(page))
	var next int64
	if f.chained && level+1 < len(f.levels) {
		next = f.levels[level+1].directoryAt(0)
	}
	if level > 0 {
		const reducedResolution = 1
		return f.appendDirectory(dst, append(fields, long(tagSubfileType, reducedResolution)), l.directoryAt(page), next)
	}
	fields = append(fields, f.fullOnly...)
	if page == 0 {
		for _, a := range f.first {
			fields = append(fields, a.field)
		}
	}
	if len(f.levels) > 1 && !f.chained {
		fields = append(fields, f.subIFDs(page))
	}
	if page+1 < f.pages() {
		next = l.directoryAt(page + 1)
	}
	return f.appendDirectory(dst, fields, l.directoryAt(page), next)
}

func (f *file) appendSegmentFields(fields []field, l *level, plane int64) []field {
	offsets, counts := l.offsetsAt+plane*l.segments*f.offsetSize, l.countsAt
	if l.segments == 1 { // a table of one entry stands in the field itself
		offsets, counts = l.segmentAt(plane), l.planeBytes
	}
	compression := short(tagCompression, 1) // none
	if l.packBits {
		compression.value = 32773
	}
	return append(fields, compression,
		field{tag: l.offsetsTag, kind: f.offsetType, count: l.segments, value: offsets},
		field{tag: l.countsTag, kind: f.offsetType, count: l.segments, value: counts})
}

func (f *file) subIFDs(page int64) field {
	entry := field{tag: tagSubIFDs, kind: f.offsetType, count: int64(len(f.levels) - 1)}
	for i := 1; i < len(f.levels); i++ {
		entry.data = f.appendOffset(entry.data, f.levels[i].directoryAt(page))
	}
	return entry
}
