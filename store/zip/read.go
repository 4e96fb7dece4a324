package zip

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/zarrfs/zarrfs/store"
)

const (
	headerMagic = "PK\x03\x04"
	headerSize  = 30
	// likelyExtra is room for the extra fields of a header.
	likelyExtra = 128
	// Up to these sizes, copying a member's bytes costs less than a second request for them.
	localCopyLimit, remoteCopyLimit = 32 << 10, 256 << 10
)

// Values of directory.usualExtra that are no size.
const (
	extraUnknown = -1
	extraVaries  = -2
)

var errChecksum = fmt.Errorf("%w: the member's CRC-32 checksum is wrong", errDamaged)

// reader reads the members of a directory, with or without store.Request.Reload.
type reader struct {
	*directory
	reload bool
}

// read returns a part of a member, which is not empty.
func (d reader) read(ctx context.Context, m *member, offset, length int64, request store.Request) (data []byte, err error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	// An archiver gives its headers the same extra fields, so a whole member is fetched without its
	// header. The checksum shows a wrong guess.
	if extra := d.usualExtra.Load(); extra >= 0 && !d.reload && length == m.size && m.headerSize.Load() == 0 {
		guess := &member{record: m.record}
		guess.headerSize.Store(headerSize + uint32(m.nameSize) + uint32(extra))
		if data, err = d.read(ctx, guess, offset, length, request); !errors.Is(err, errDamaged) {
			return data, err
		}
	}
	if m.method == methodDeflated {
		data = request.Buffer(length)
		return data, d.Inflater.read(ctx, d, m, data, offset)
	}
	if d.VerifyChecksums && length < m.size {
		if err := d.Inflater.verifyStored(ctx, d, m); err != nil {
			return nil, err
		}
	}
	data, err = d.packedBytes(ctx, m, offset, length, request.Allocate)
	if err == nil && length == m.size {
		err = m.verify(data)
	}
	return data, err
}

func (m *member) verify(whole []byte) error {
	if crc32.ChecksumIEEE(whole) != m.crc {
		return errChecksum
	}
	return nil
}

func (m *member) verifyStream(content io.Reader) error {
	sum := crc32.NewIEEE()
	_, err := io.CopyN(sum, content, m.size)
	if err == nil && sum.Sum32() != m.crc {
		return errChecksum
	}
	return err
}

// packedBytes returns part of a member as it is stored. Its start is known only from its header,
// which is fetched along with it where possible.
func (d reader) packedBytes(ctx context.Context, m *member, offset, length int64, allocate func(int) []byte) ([]byte, error) {
	if m.headerSize.Load() == 0 || d.reload {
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
func (d reader) readHeader(ctx context.Context, m *member, along int64) ([]byte, error) {
	data, err := d.fetch(ctx, m.header, min(headerSize+int64(m.nameSize)+likelyExtra+along, d.info.Size-m.header), nil)
	if err != nil {
		return nil, err
	}
	if len(data) < headerSize || string(data[:4]) != headerMagic {
		return nil, fmt.Errorf("%w: the member is not where the directory says", errDamaged)
	}
	size := headerSize + int(le.Uint16(data[26:])) + int(le.Uint16(data[28:]))
	if extra := int32(le.Uint16(data[28:])); !d.usualExtra.CompareAndSwap(extraUnknown, extra) && d.usualExtra.Load() != extra {
		d.usualExtra.Store(extraVaries)
	}
	m.headerSize.Store(uint32(size))
	return data[min(size, len(data)):], nil
}

// fetch returns exactly these bytes of the version of the archive that the directory describes.
func (d reader) fetch(ctx context.Context, offset, length int64, allocate func(int) []byte) ([]byte, error) {
	data, _, err := d.holder.Get(ctx, d.key, store.Request{Offset: offset, Length: length, IfVersion: d.info.Version, Reload: d.reload, Allocate: allocate})
	if err == nil && int64(len(data)) < length {
		return nil, fmt.Errorf("%w: a member reaches past its end", errDamaged)
	}
	return data, err
}
