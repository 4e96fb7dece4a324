package icechunk

import (
	"bytes"
	"context"
	"math"
	"slices"
	"sort"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/store/icechunk/internal/flat"
	"github.com/zarrfs/zarrfs/store/target"
)

// manifest says where chunks are. It is searched as it lies in the file, since it may have millions.
type manifest struct {
	arrays flat.Vector
	// urls is nil unless the manifest has a dictionary for compressed URLs.
	urls *zstd.Decoder
	// latest is the index of the reference that was found last, in whichever array.
	latest atomic.Int64
}

// location is where the bytes of one key are: in a chunk file if native is set, and else as the Reference says.
type location struct {
	target.Reference
	native bool
	file   objectID
}

func (r *repository) manifest(ctx context.Context, id objectID) (*manifest, error) {
	return loadFile(ctx, r, r.Cache.manifests, manifestFile, id, parseManifest)
}

func parseManifest(buffer *flat.Buffer, id objectID, charge func(bytes int64)) *manifest {
	// decoderBytes is about what a decoder of small frames takes besides its dictionary.
	const decoderBytes = 192 << 10
	root := buffer.Root()
	checkID(root, id)
	m := &manifest{arrays: root.Tables(manifestArrays)}
	if root.Has(manifestDictionary) && (!root.Has(manifestCompression) || root.Uint(manifestCompression, 1) == zstdDictionary) {
		dictionary := bytes.Clone(root.Bytes(manifestDictionary, maxSettingBytes))
		charge(decoderBytes + int64(len(dictionary)))
		var err error
		m.urls, err = zstd.NewReader(nil, zstd.WithDecoderDicts(dictionary), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxNameBytes))
		if err != nil {
			flat.Fail("its dictionary for URLs: %v", err)
		}
	}
	return m
}

// references returns the references of one array, which are sorted by position.
func (m *manifest) references(id nodeID) flat.Vector {
	i, found := sort.Find(m.arrays.Len, func(i int) int {
		other := nodeIDAt(m.arrays.Table(i), arrayManifestNode)
		return bytes.Compare(id[:], other[:])
	})
	if !found {
		return flat.Vector{}
	}
	return m.arrays.Table(i).Tables(arrayManifestRefs)
}

// position is the indices of a chunk, in an array so that a search allocates nothing.
type position [maxRank]uint32

func (p *position) read(ref flat.Table, rank int) []uint32 {
	indices := ref.Vector(chunkPosition, 4)
	if indices.Len != rank {
		flat.Fail("a reference has %d indices, and its array %d axes", indices.Len, rank)
	}
	for axis := range rank {
		p[axis] = indices.Uint32(axis)
	}
	return p[:rank]
}

// seek returns the index of the first reference whose position is not less than want. A search in
// references that are out of order would miss a chunk and so give the fill value. It therefore checks
// that each position that it visits lies between the nearest ones that it has seen.
func seek(refs flat.Vector, rank int, want []uint32) int {
	var below, above, visited position
	low, high := 0, refs.Len
	for low < high {
		middle := low + (high-low)/2
		at := visited.read(refs.Table(middle), rank)
		if low > 0 && slices.Compare(at, below[:rank]) <= 0 || high < refs.Len && slices.Compare(at, above[:rank]) >= 0 {
			flat.Fail("its references are out of order")
		}
		if slices.Compare(at, want) < 0 {
			low = middle + 1
			copy(below[:], at)
		} else {
			high = middle
			copy(above[:], at)
		}
	}
	return low
}

func (m *manifest) find(a *array, want []uint32) (at location, found bool, err error) {
	defer flat.Catch(&err)
	refs := m.references(a.id)
	holds := func(i int) bool {
		return i >= 0 && i < refs.Len && slices.Equal(new(position).read(refs.Table(i), a.rank), want)
	}
	i := m.guess(refs, want)
	if !holds(i) {
		if i = seek(refs, a.rank, want); !holds(i) {
			return at, false, nil
		}
	}
	m.latest.Store(int64(i))
	return m.locate(refs.Table(i)), true, nil
}

// guess returns where a reference would be if it were in the same, gapless row of chunks as the latest,
// or -1. That spares most searches of a reader who goes on in order, and a search can cost a tenth as
// much as reading a small chunk.
func (m *manifest) guess(refs flat.Vector, want []uint32) int {
	latest, last := int(m.latest.Load()), len(want)-1
	if latest >= refs.Len || last < 0 {
		return -1
	}
	if at := new(position).read(refs.Table(latest), len(want)); slices.Equal(at[:last], want[:last]) {
		return latest + int(want[last]) - int(at[last])
	}
	return -1
}

// indicesAfter returns the indices that follow the start of a position in any reference of an array.
func (m *manifest) indicesAfter(a *array, start []uint32) (indices []uint32, err error) {
	defer flat.Catch(&err)
	refs, axis := m.references(a.id), len(start)
	for want := append(slices.Clone(start), 0); ; want[axis]++ {
		i := seek(refs, a.rank, want)
		if i == refs.Len {
			return indices, nil
		}
		at := new(position).read(refs.Table(i), a.rank)
		if !slices.Equal(at[:axis], start) || at[axis] == math.MaxUint32 {
			return indices, nil
		}
		indices, want[axis] = append(indices, at[axis]), at[axis]
	}
}

func (m *manifest) locate(ref flat.Table) (at location) {
	offset, length := ref.Uint(chunkOffset, 8), ref.Uint(chunkLength, 8)
	if offset > math.MaxInt64 || length > math.MaxInt64-offset {
		flat.Fail("a reference is to %d bytes from offset %d", length, offset)
	}
	at.Offset, at.Length = int64(offset), int64(length)
	switch {
	case ref.Has(chunkFile):
		at.native, at.file = true, objectIDAt(ref, chunkFile)
		return at
	case ref.Has(chunkCompressedURL):
		at.URL = m.decompressURL(ref.Bytes(chunkCompressedURL, maxNameBytes))
	case ref.Has(chunkURL):
		at.URL = string(ref.Bytes(chunkURL, maxNameBytes))
	case ref.Has(chunkInline):
		return inline(ref.Bytes(chunkInline, maxValueBytes))
	}
	if at.URL == "" {
		flat.Fail("a reference does not say where its chunk is")
	}
	if ref.Has(chunkETag) {
		at.ETag = string(ref.Bytes(chunkETag, maxNameBytes))
	} else if seconds := ref.Uint(chunkTime, 4); seconds != 0 {
		at.NotAfter = time.Unix(int64(seconds), 0)
	}
	return at
}

func inline(data []byte) location {
	return location{Reference: target.Reference{Inline: data, Length: int64(len(data))}}
}

func (m *manifest) decompressURL(frame []byte) string {
	if m.urls == nil {
		flat.Fail("a URL is compressed, and there is no zstd dictionary for it")
	}
	url, err := m.urls.DecodeAll(frame, nil)
	if err != nil {
		flat.Fail("a compressed URL: %v", err)
	}
	return string(url)
}
