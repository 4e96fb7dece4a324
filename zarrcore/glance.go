package zarrcore

import (
	"errors"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// A glance serves a lone small read from just the bytes, or the Blosc blocks, that hold it, and caches
// nothing. It is only a short cut: whatever is unusual about a chunk is left to the ordinary load.
type glance struct {
	piece         *piece
	position      []int64
	strides       []int64 // of the chunk, in elements
	offset, bytes int64   // in the decoded chunk
	total         int64
}

// planGlance reports whether a piece is a small enough run of a chunk that can be read in part.
func planGlance(p *piece) (glance, bool) {
	const leastChunkBytes, largestShare = 512 << 10, 16
	s := p.array
	if s.remote || len(s.levels) > 0 || !s.chain.Verbatim() && !s.chain.Blocked() || s.decodedBytes(s.chunkShape) < leastChunkBytes {
		return glance{}, false
	}
	point := p.tileBox().Start
	chunk, size := s.boxAt(point, 0), int64(s.Meta.Type.Size)
	g := glance{piece: p.clone(), position: s.positionOf(point), strides: strided.RowMajor(chunk.Count, 1), bytes: size, total: s.decodedBytes(chunk.Count)}
	for axis, c := range p.cuts {
		g.offset += (c.tileStart + c.skip - chunk.Start[axis]) * g.strides[axis] * size
		g.bytes += (c.count - 1) * c.step * g.strides[axis] * size
	}
	return g, g.bytes <= min(g.total, 4<<20)/largestShare
}

// serve runs the glance on a worker.
func (g glance) serve(b *Batch) {
	s := g.piece.array
	b.expect()
	s.workers.submit(false, func() {
		var e entry
		defer s.engine.admit(g.bytes + s.chain.Scratch(g.total))()
		decoded := loan{tiles: s.engine.tiles}
		defer decoded.release()
		e.Data = decoded.allocate(int(g.bytes))
		err := cache.Guard(func() (err error) {
			e.Value.from, err = g.read(e.Data)
			return err
		})
		if g.piece.aim = aimDecode; err != nil {
			b.settle(g.piece, nil)
			return
		}
		s.engine.Counters.BytesDecoded.Add(g.bytes)
		e.Value.strides, e.Value.fromPiece = g.strides, true
		b.receive(g.piece, &e)
	})
}

var errUnusual = errors.New("the chunk is absent, or not of its full size")

func (g glance) read(dst []byte) (*object, error) {
	const headBytes = 4 << 10 // a Blosc header and, mostly, its table of blocks
	s, wanted := g.piece.array, clock()
	head, body := loan{tiles: s.engine.tiles}, loan{tiles: s.engine.tiles}
	defer head.release()
	defer body.release()
	request := store.Request{Length: headBytes}
	if s.chain.Verbatim() {
		request = store.Request{Offset: g.offset, Length: g.bytes}
	}
	from, err := s.fetch(&head, g.position, wanted, request)
	switch {
	case err != nil:
		return nil, err
	case from.absent() || from.info.Weak || s.chain.Verbatim() && from.info.Size != g.total:
		return nil, errUnusual
	case s.chain.Verbatim():
		copy(dst, head.data)
		return from, nil
	}
	return from, s.chain.DecodeRange(dst, g.offset, g.total, func(offset, length int64) ([]byte, error) {
		if offset+length <= int64(len(head.data)) {
			return head.data[offset : offset+length], nil
		}
		err := from.fetchMore(&body, offset, length, wanted)
		return body.data, err
	})
}
