package zarrcore

import (
	"time"

	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// ErrStale says that an array was redefined after it was opened.
var ErrStale = load.ErrStale

// Location says where an array is stored.
type Location = load.Location

// ChunkError says which stored chunk or shard could not be read.
type ChunkError = load.ChunkError

// Stored is an array in a store. It cuts regions into pieces, one for each unit.
type Stored struct {
	Meta *meta.Array

	engine *Engine
	loaded *load.Array
}

// Open prepares an array, whose metadata was read at the given time, for reading. It makes no request.
func (e *Engine) Open(m *meta.Array, at Location, read time.Time) (*Stored, error) {
	loaded, err := e.loader.Open(m, at, read, e.Lifetime(at.Store.Remote()))
	if err != nil {
		return nil, err
	}
	return &Stored{Meta: m, engine: e, loaded: loaded}, nil
}

// Confirmed records that a request which began at the given time found the array's metadata unchanged.
func (s *Stored) Confirmed(asked time.Time) { s.loaded.Watch.Looked(asked) }

// Array returns the array to read from.
func (s *Stored) Array() *Array {
	u := units{engine: s.engine, sample: s.loaded, shape: s.loaded.UnitShape(), remote: s.loaded.Remote}
	if len(s.Meta.ShardShape) > 0 {
		u.shardRows = s.Meta.ShardShape[0] / u.shape[0]
	}
	return newArray(s.Meta.Description, s, u)
}

// ObjectBox is the box, at its declared shape, of the chunk or outermost shard at a position of the stored grid.
func (s *Stored) ObjectBox(position []int64) Box { return s.loaded.ObjectBox(position) }

// GridShape is the number of stored objects along each axis.
func (s *Stored) GridShape() []int64 {
	counts := make([]int64, len(s.Meta.Shape))
	for axis, length := range s.Meta.Shape {
		counts[axis] = s.Meta.Grid[axis].Count(length)
	}
	return counts
}

func (s *Stored) cover(b *Batch, r region) {
	p := piece{array: s, cuts: make([]cut, len(r.axes)), into: r.into, at: r.at, purpose: r.purpose, order: r.order()}
	s.coverFrom(b, r.axes, &p, 0)
}

func (s *Stored) coverFrom(b *Batch, axes []regionAxis, p *piece, axis int) {
	if axis == len(axes) {
		b.request(p)
		return
	}
	along := axes[axis]
	for done := int64(0); along.count > 0 && (p.into == nil || !b.failed.Load()); {
		found := s.loaded.UnitSpan(axis, along.start)
		if along.band > 0 {
			found = found.Part(along.start, along.band)
		}
		end := found.Start + min(found.Edge, s.Meta.Shape[axis]-found.Start)
		count := along.countBelow(end)
		p.cuts[axis] = cut{
			unitStart: found.Start, unitEnd: end,
			skip: along.start - found.Start, count: count, step: along.step,
			stride: along.stride, at: done * along.stride,
		}
		s.coverFrom(b, axes, p, axis+1)
		done += count
		along.start += count * along.step
		along.count -= count
	}
}
