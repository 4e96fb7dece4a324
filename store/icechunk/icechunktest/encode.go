package icechunktest

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/klauspost/compress/zstd"
)

type offset = flatbuffers.UOffsetT

// builder adds what Icechunk's tables need to Google's builder.
type builder struct{ *flatbuffers.Builder }

func newBuilder() builder { return builder{flatbuffers.NewBuilder(1024)} }

// table writes a table from its fields, by slot. A field is nil, a number, an offset, or the bytes of a struct.
func (b builder) table(fields ...any) offset {
	b.StartObject(len(fields))
	for slot, field := range fields {
		switch value := field.(type) {
		case offset:
			b.PrependUOffsetTSlot(slot, value, 0)
		case uint8:
			b.PrependUint8Slot(slot, value, 0)
		case uint32:
			b.PrependUint32Slot(slot, value, 0)
		case uint64:
			b.PrependUint64Slot(slot, value, 0)
		case []byte:
			for _, part := range slices.Backward(value) {
				b.PrependByte(part)
			}
			if value != nil {
				b.Slot(slot)
			}
		}
	}
	return b.EndObject()
}

func (b builder) tables(tables []offset) offset { return b.CreateVectorOfTables(tables) }

// words writes a vector whose elements each have so many words.
func (b builder) words(words []uint32, each int) offset {
	b.StartVector(4*each, len(words)/each, min(4*each, 8))
	for _, word := range slices.Backward(words) {
		b.PrependUint32(word)
	}
	return b.EndVector(len(words) / each)
}

// text leaves an empty string out.
func (b builder) text(s string) offset {
	if s == "" {
		return 0
	}
	return b.CreateString(s)
}

// The types of file.
const (
	snapshotFile = 1
	manifestFile = 2
	repoFile     = 6
)

// file finishes a flatbuffer, and puts the header before it.
func (r *Repository) file(fileType byte, b builder, root offset) []byte {
	b.FinishWithFileIdentifier(root, []byte("Ichk"))
	header := append(fmt.Appendf(nil, "ICE🧊CHUNK%-24s", "zarrfs-test"), byte(r.Format), fileType)
	if r.Uncompressed {
		return slices.Concat(header, []byte{0}, b.FinishedBytes())
	}
	if r.encoder == nil {
		// As in Icechunk's own files, the window is 2 MiB and there is no checksum.
		r.encoder, _ = zstd.NewWriter(nil, zstd.WithWindowSize(2<<20), zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1))
	}
	return r.encoder.EncodeAll(b.FinishedBytes(), append(header, 1))
}

var crockford = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").WithPadding(base32.NoPadding)

// idOf derives an ID of so many bytes from content.
func idOf(content []byte, size int) []byte {
	sum := sha256.Sum256(content)
	return sum[:size]
}

// newID returns an ID that the repository has not used.
func (r *Repository) newID() []byte {
	r.ids++
	return idOf(fmt.Append(nil, "id ", r.ids), 12)
}
