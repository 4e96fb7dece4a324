package zarrcore

import (
	"encoding/binary"
	"math"
	"sync/atomic"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// tile describes what one cache entry holds: a decoded chunk, or the part of it that is worth
// keeping, a chunk's stored bytes, or a shard index. An entry without data stands for something absent.
type tile struct {
	from      *object
	use       *use
	strides   []int64 // of the data, in elements
	fromPiece bool    // the data start at the first element of the one piece that they are for
	elements  int64   // of a variable-length type, how many the data hold; the rest are padding

	err         error
	failed      time.Duration
	speculative bool // err is from a prefetch, which fails no read
}

// tileKey names a box of a stored array by the row-major numbers of its first and last elements.
// A negative last stands for the index of the shard that starts at first, at depth -1-last.
type tileKey struct {
	array       identity
	first, last int64
}

// parcelMark as a key's last stands for the parcel of the chunk that starts at first.
const parcelMark = math.MaxInt64

func (k tileKey) isParcel() bool { return k.last == parcelMark }

type (
	entry = cache.Entry[tileKey, tile]
	item  = cache.Item[tile]
)

// piece is the part of a read that falls in one tile.
type piece struct {
	array *Stored
	cuts  []cut
	into  *target
	at    int64
	aim   aim
}

// cut is one axis of a piece.
type cut struct {
	tileStart, tileEnd int64 // clipped to the array
	skip, count, step  int64 // within the tile
	stride, at         int64 // in the target
}

// smallRank sizes the stack buffers of the copy that runs for every piece.
const smallRank = 6

func (p *piece) key() tileKey {
	key := tileKey{array: p.array.identity}
	for i := range p.cuts {
		key.first += p.cuts[i].tileStart * p.array.strides[i]
		key.last += (p.cuts[i].tileEnd - 1) * p.array.strides[i]
	}
	return key
}

func (p *piece) tileBox() Box {
	box := Box{Start: make([]int64, len(p.cuts)), Count: make([]int64, len(p.cuts))}
	for i, c := range p.cuts {
		box.Start[i], box.Count[i] = c.tileStart, c.tileEnd-c.tileStart
	}
	return box
}

// take copies the piece out of its tile, and reports whether that spent the tile.
func (p *piece) take(e *entry) (spent bool) {
	switch {
	case p.into.inspect != nil:
		p.into.inspect(p, e)
	case e.Data == nil:
		m := motion{}.planned(p, nil, 1)
		p.into.fill(m.to, m.shape, m.toStrides, p.array.Meta.Fill)
	case p.into.strings != nil:
		p.copyStrings(e.Value.strides, func(i int64) string {
			if i >= e.Value.elements {
				return string(p.array.Meta.Fill)
			}
			offset, length := binary.LittleEndian.Uint32(e.Data[8*i:]), binary.LittleEndian.Uint32(e.Data[8*i+4:])
			return string(e.Data[offset:][:length])
		})
	default:
		p.copyBytes(e.Value.strides, e.Data, e.Value.fromPiece)
	}
	return e.Value.use != nil && e.Value.use.add(p)
}

// use finds the moment when a tile has been served whole, in whatever order. The count alone would be
// misled by a page that the kernel reads twice.
type use struct {
	served      atomic.Int64
	reachedLast atomic.Bool
}

func (u *use) add(p *piece) (spent bool) {
	elements, whole, last := int64(1), int64(1), true
	for i := range p.cuts {
		c := &p.cuts[i]
		elements, whole = elements*c.count, whole*(c.tileEnd-c.tileStart)
		last = last && c.tileStart+c.skip+(c.count-1)*c.step == c.tileEnd-1
	}
	if last {
		u.reachedLast.Store(true)
	}
	return u.served.Add(elements) >= whole && u.reachedLast.Swap(false)
}

func (p *piece) copyBytes(strides []int64, data []byte, fromPiece bool) {
	var space [3][smallRank]int64
	m := motion{shape: space[0][:0], toStrides: space[1][:0], fromStrides: space[2][:0]}.planned(p, strides, int64(p.into.itemSize))
	if !fromPiece {
		data = data[m.from:]
	}
	strided.Copy(p.into.bytes[m.to:], data, m.shape, m.toStrides, m.fromStrides, p.into.itemSize)
}

func (p *piece) copyStrings(strides []int64, element func(int64) string) {
	m := motion{}.planned(p, strides, 1)
	eachOffset(m.shape, m.toStrides, m.fromStrides, m.to, m.from, func(to, from int64) {
		p.into.strings[to] = element(from)
	})
}

// motion is a piece as the arguments of a strided copy.
type motion struct {
	shape, toStrides, fromStrides []int64
	to, from                      int64
}

// planned appends a piece's axes, counting an element as size. The tile's strides are nil if it has no data.
func (m motion) planned(p *piece, strides []int64, size int64) motion {
	m.to = p.at * size
	for i := range p.cuts {
		c := &p.cuts[i]
		m.to += c.at * size
		m.shape, m.toStrides = append(m.shape, c.count), append(m.toStrides, c.stride*size)
		if strides != nil {
			m.from += c.skip * strides[i] * size
			m.fromStrides = append(m.fromStrides, c.step*strides[i]*size)
		}
	}
	return m
}
