package tiff

import (
	"math"
	"slices"
	"unicode/utf16"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/layout"
)

// ImageJ keeps what its description cannot hold in two private tags: some blocks, and the size of each. The first block
// names the kinds of the others, and their numbers.
const (
	tagImageJBlockSizes = 50838
	tagImageJBlocks     = 50839

	imageJMagic  = 0x494a494a // "IJIJ"
	imageJLabels = 0x6c61626c // "labl"
	imageJRanges = 0x72616e67 // "rang"
	imageJTables = 0x6c757473 // "luts"
)

const (
	// A label belongs to a plane. Past this many, only the first plane of each channel has one, since readers load them all.
	mostLabelledPlanes = 1 << 16
	// A colour table takes 768 bytes.
	mostColouredChannels = 256
)

// imageJChannels gives ImageJ the channels' names, display ranges and colours. Its raw values are the file's plus shift.
func imageJChannels(h hyperstack, shift float64) []attachment {
	channels := h.channels()
	header := le.AppendUint32(nil, imageJMagic)
	var sizes, blocks []layout.Layout
	add := func(kind uint32, repeats int64, each ...[]byte) {
		header = le.AppendUint32(le.AppendUint32(header, kind), uint32(repeats)*uint32(len(each)))
		var lengths []byte
		for _, block := range each {
			lengths = le.AppendUint32(lengths, uint32(len(block)))
		}
		sizes, blocks = append(sizes, repeated(lengths, repeats)), append(blocks, repeated(slices.Concat(each...), repeats))
	}
	var labels, tables [][]byte
	var ranges []byte
	for _, c := range channels {
		var label []byte
		for _, unit := range utf16.Encode([]rune(c.Name)) {
			label = le.AppendUint16(label, unit)
		}
		labels = append(labels, label)
		ranges = le.AppendUint64(le.AppendUint64(ranges, math.Float64bits(c.Min+shift)), math.Float64bits(c.Max+shift))
	}
	if slices.ContainsFunc(channels, func(c conventions.Channel) bool { return c.Name != "" }) {
		repeats := h.planes() / int64(len(channels))
		if h.planes() > mostLabelledPlanes {
			repeats = 1
		}
		add(imageJLabels, repeats, labels...)
	}
	if len(channels) > 1 && !slices.ContainsFunc(channels, func(c conventions.Channel) bool { return !c.HasRange }) {
		add(imageJRanges, 1, ranges)
	}
	if coloured(channels) {
		for _, c := range channels {
			tables = append(tables, colourTable(c))
		}
		add(imageJTables, 1, tables...)
	}
	if blocks == nil {
		return nil
	}
	allSizes := layout.Concat(slices.Insert(sizes, 0, layout.Bytes(le.AppendUint32(nil, uint32(len(header)))))...)
	allBlocks := layout.Concat(slices.Insert(blocks, 0, layout.Bytes(header))...)
	return []attachment{
		{field{tag: tagImageJBlockSizes, kind: typeLong, count: allSizes.Size() / 4}, allSizes},
		{field{tag: tagImageJBlocks, kind: typeByte, count: allBlocks.Size()}, allBlocks},
	}
}

func repeated(data []byte, times int64) layout.Layout {
	return layout.Records(times, int64(len(data)), func(dst []byte, _ int64) { copy(dst, data) })
}

// coloured reports whether ImageJ is given colours, which it takes only for several channels.
func coloured(channels []conventions.Channel) bool {
	return 1 < len(channels) && len(channels) <= mostColouredChannels &&
		slices.ContainsFunc(channels, func(c conventions.Channel) bool { return c.HasColour })
}

// colourTable runs from black to a channel's colour, or to white: 256 reds, then the greens, then the blues.
func colourTable(c conventions.Channel) (table []byte) {
	if !c.HasColour {
		c.Colour = 0xffffff
	}
	for _, shift := range []int{16, 8, 0} {
		for level := range uint32(256) {
			table = append(table, byte((c.Colour>>shift&0xff*level+127)/255))
		}
	}
	return table
}
