package zip

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/zarrfs/zarrfs/store"
)

const (
	headerMagic = "PK\x03\x04"
	headerSize  = 30
	// headerSlack allows for a header with more extra fields than the member's record has.
	headerSlack = 64
	// Up to these sizes, copying a member's bytes costs less than a second request for them.
	localCopyLimit, remoteCopyLimit = 32 << 10, 8 << 20
)

var (
	errChecksum = fmt.Errorf("%w: the member's CRC-32 checksum is wrong", errDamaged)
	inflaters   = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

// read returns a part of a member, which is not empty.
func (a *archive) read(ctx context.Context, d *directory, m *member, offset, length int64, request store.Request) (data []byte, err error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	switch {
	case m.method == methodStored:
		data, err = d.packedBytes(ctx, m, offset, length, request.Allocate)
	case length == m.size:
		data = request.Buffer(length)
		err = d.inflate(ctx, m, data, 0, flate.InflateCheckpoint{}, m.packed)
	default:
		data = request.Buffer(length)
		err = a.inflateRange(ctx, d, m, data, offset)
	}
	if err == nil && length == m.size && crc32.ChecksumIEEE(data) != m.crc {
		return nil, errChecksum
	}
	return data, err
}

// packedBytes returns part of a member as it is stored. Its start is known only from its header,
// which is fetched along with it where possible.
func (d *directory) packedBytes(ctx context.Context, m *member, offset, length int64, allocate func(int) []byte) ([]byte, error) {
	if m.headerSize.Load() == 0 {
		var along int64
		if offset+length <= localCopyLimit || offset == 0 && length <= remoteCopyLimit && d.holder.Remote() {
			along = offset + length
		}
		start, err := d.readHeader(ctx, m, along)
		if err != nil {
			return nil, err
		}
		if offset+length <= int64(len(start)) {
			if allocate == nil {
				return start[offset : offset+length], nil
			}
			data := allocate(int(length))
			copy(data, start[offset:])
			return data, nil
		}
	}
	return d.fetch(ctx, m.header+int64(m.headerSize.Load())+offset, length, allocate)
}

// readHeader learns the header's size, and returns about so many bytes that follow it.
func (d *directory) readHeader(ctx context.Context, m *member, along int64) ([]byte, error) {
	data, err := d.fetch(ctx, m.header, min(int64(m.likelyHeaderSize)+along, d.info.Size-m.header), nil)
	if err != nil {
		return nil, err
	}
	if len(data) < headerSize || string(data[:4]) != headerMagic {
		return nil, fmt.Errorf("%w: the member is not where the directory says", errDamaged)
	}
	size := headerSize + int(le.Uint16(data[26:])) + int(le.Uint16(data[28:]))
	m.headerSize.Store(uint32(size))
	return data[min(size, len(data)):], nil
}

// packedStream streams part of a member as it is stored.
func (d *directory) packedStream(ctx context.Context, m *member, start, end int64) (io.Reader, error) {
	if end-start <= pieceSize {
		data, err := d.packedBytes(ctx, m, start, end-start, nil)
		return bytes.NewReader(data), err
	}
	return bufio.NewReader(&section{offset: start, end: end, fetch: func(offset, length int64, allocate func(int) []byte) ([]byte, error) {
		return d.packedBytes(ctx, m, offset, length, allocate)
	}}), nil
}

// inflate fills dst from an offset in the member, decoding from a checkpoint that precedes it.
func (d *directory) inflate(ctx context.Context, m *member, dst []byte, offset int64, from flate.InflateCheckpoint, packedEnd int64) error {
	packed, err := d.packedStream(ctx, m, from.CompressedOffset, packedEnd)
	if err != nil {
		return err
	}
	inflater := inflaters.Get().(interface {
		io.Reader
		ResetCP(io.Reader, flate.InflateCheckpoint) error
	})
	defer inflaters.Put(inflater)
	if err = inflater.ResetCP(packed, from); err == nil {
		_, err = io.CopyN(io.Discard, inflater, offset-from.UncompressedOffset)
	}
	if err == nil {
		_, err = io.ReadFull(inflater, dst)
	}
	return inflateError(err)
}

func inflateError(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	if corrupt || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: the member cannot be inflated: %s", errDamaged, err.Error())
	}
	return err
}
