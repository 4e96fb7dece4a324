package load

import (
	"context"
	"errors"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

var errUnusual = errors.New("the chunk is absent, or not stored as most are")

// CanDecodePart reports whether the elements from one point of a chunk up to another are few enough for DecodePart, in a large
// local chunk whose codecs allow it.
func (a *Array) CanDecodePart(first, last []int64) bool {
	if a.Remote || len(a.levels) > 0 || !a.chain.Verbatim() && !a.chain.Blocked() {
		return false
	}
	config, chunk := &a.loader.options, a.boxAt(first, 0)
	total := a.decodedBytes(chunk.Count)
	return total >= config.PartialChunkBytes && a.partOf(chunk, first, last).Length <= min(total/config.PartialShare, config.PartialBytes)
}

// partOf is where the elements from one point up to another lie in a decoded chunk.
func (a *Array) partOf(chunk grid.Box, first, last []int64) store.Range {
	var from, to int64
	for axis, edge := range chunk.Count {
		from, to = from*edge+first[axis]-chunk.Start[axis], to*edge+last[axis]-chunk.Start[axis]
	}
	size := int64(a.Meta.Type.Size)
	return store.Range{Offset: from * size, Length: (to - from + 1) * size}
}

// DecodePart serves a small read from just the bytes, or the Blosc blocks, that hold it, and caches nothing. It calls use with
// the chunk's elements from the first point on, and reports what that returns.
//
// It is only a short cut. It reports false for whatever is unusual about a chunk, and leaves that to an ordinary load.
func (a *Array) DecodePart(ctx context.Context, first, last []int64, use func(data []byte, unit Unit) bool) bool {
	loader, chunk := a.loader, a.boxAt(first, 0)
	if loader.ctx.Err() != nil {
		return false
	}
	part := a.partOf(chunk, first, last)
	result := &reply{loader: loader}
	defer result.release()
	var from *fresh.Object
	err := cache.Guard(func() (err error) {
		from, err = a.fetchPart(ctx, result, chunk, part)
		return err
	})
	if err != nil {
		return false
	}
	loader.Counters.BytesDecoded.Add(part.Length)
	return use(result.data, Unit{Object: from, Strides: strided.RowMajor(chunk.Count, 1)})
}

// fetchPart fills a reply with a range of a chunk's decoded bytes.
func (a *Array) fetchPart(ctx context.Context, into *reply, chunk grid.Box, part store.Range) (*fresh.Object, error) {
	const (
		headBytes     = 4 << 10 // a Blosc header and, mostly, its table of blocks
		maxBlockBytes = 4 << 20
	)
	position, total := a.positionOf(chunk.Start), a.decodedBytes(chunk.Count)
	if a.chain.Verbatim() {
		from, err := a.fetch(ctx, into, position, store.Request{Offset: part.Offset, Length: part.Length})
		if err == nil && (from.Info.Weak || from.Info.Size != total) {
			err = errUnusual
		}
		return from, err
	}
	head, body := &reply{loader: a.loader, nested: true}, &reply{loader: a.loader, nested: true}
	defer head.release()
	defer body.release()
	from, err := a.fetch(ctx, head, position, store.Request{Length: headBytes})
	if err != nil || from.Absent() || from.Info.Weak {
		return nil, errors.Join(err, errUnusual)
	}
	into.extra = min(total, maxBlockBytes) + a.chain.Scratch(total)
	into.data = into.allocate(int(part.Length))
	return from, a.chain.DecodeRange(into.data, part.Offset, total, func(offset, length int64) ([]byte, error) {
		if offset+length <= int64(len(head.data)) {
			return head.data[offset : offset+length], nil
		}
		if length > maxBlockBytes {
			return nil, errUnusual
		}
		err := a.fetchMore(ctx, body, position, from, store.Range{Offset: offset, Length: length}, false)
		return body.data, err
	})
}
