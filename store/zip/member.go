package zip

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/zarrfs/zarrfs/store"
)

const (
	recordMagic   = "PK\x01\x02"
	recordSize    = 46
	longestRecord = recordSize + 3*0xffff
	zip64Field    = 1

	methodStored   = 0
	methodDeflated = 8
	// bestDeflateRatio is the most that DEFLATE can expand by.
	bestDeflateRatio = 1032
)

// member is a file in the archive, or a folder if its name ends in a slash.
type member struct {
	name string
	record
	headerSize atomic.Uint32 // zero until the member's own header has been read
}

// record is what the directory says of a member.
type record struct {
	header, packed, size    int64
	crc                     uint32
	method, nameSize        uint16
	encrypted, symbolicLink bool
}

// readMember returns io.EOF after the last record, and an empty name for one that is no key.
func readMember(records *bufio.Reader, place placement) (*member, error) {
	raw, err := records.Peek(recordSize)
	if len(raw) == 0 {
		return nil, err
	}
	if err != nil || string(raw[:4]) != recordMagic {
		return nil, badRecord(err)
	}
	nameSize, extraSize := int(le.Uint16(raw[28:])), int(le.Uint16(raw[30:]))
	if raw, err = records.Peek(recordSize + nameSize + extraSize + int(le.Uint16(raw[32:]))); err != nil {
		return nil, badRecord(err)
	}
	const fromUnix, typeBits, linkType = 3, 0o170000, 0o120000
	m := &member{name: keyOf(string(raw[recordSize:][:nameSize])), record: record{
		method: le.Uint16(raw[10:]), crc: le.Uint32(raw[16:]), nameSize: uint16(nameSize),
		packed: int64(le.Uint32(raw[20:])), size: int64(le.Uint32(raw[24:])), header: int64(le.Uint32(raw[42:])),
		encrypted:    raw[8]&1 != 0,
		symbolicLink: raw[5] == fromUnix && le.Uint16(raw[40:])&typeBits == linkType,
	}}
	m.widen(raw[recordSize+nameSize:][:extraSize])
	if m.size < 0 || m.packed < 0 || m.header < 0 || m.header > place.start-place.shift || m.packed > place.start {
		return nil, fmt.Errorf("%w: the member %q lies outside it", errDamaged, m.name)
	}
	m.header += place.shift
	_, err = records.Discard(len(raw))
	return m, err
}

func badRecord(err error) error {
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("%w: its directory cannot be parsed", errDamaged)
}

// widen takes from the ZIP64 field the numbers that do not fit in 32 bits.
func (m *member) widen(extra []byte) {
	for len(extra) >= 4 {
		field := extra[4:][:min(int(le.Uint16(extra[2:])), len(extra)-4)]
		isZip64 := le.Uint16(extra) == zip64Field
		extra = extra[4+len(field):]
		for _, number := range [...]*int64{&m.size, &m.packed, &m.header} {
			if isZip64 && *number == 0xffffffff && len(field) >= 8 {
				*number, field = int64(le.Uint64(field)), field[8:]
			}
		}
	}
}

// keyOf returns the key that a member's name stands for, or "" for macOS's companion files and
// for a name that leads outside the archive.
func keyOf(name string) string {
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name)
	}
	if store.CheckKey(name) != nil {
		return ""
	}
	name = strings.ReplaceAll(name, `\`, "/")
	key := path.Clean("/" + name)[1:]
	if base := path.Base(key); strings.HasPrefix(key+"/", "__MACOSX/") || base == ".DS_Store" || strings.HasPrefix(base, "._") {
		return ""
	}
	if strings.HasSuffix(name, "/") {
		return store.Prefix(key)
	}
	return key
}

// check returns why a member cannot be read, if it cannot.
func (m *member) check() error {
	switch {
	case m.encrypted:
		return errors.New("the member is encrypted; unzip the archive")
	case m.symbolicLink:
		return errors.New("the member is a symbolic link; zip the store again with links followed")
	case m.method != methodStored && m.method != methodDeflated:
		return fmt.Errorf("the member is compressed by zip method %d, and only stored and deflated ones are read; unzip the archive", m.method)
	case m.method == methodStored && m.size != m.packed, m.size/bestDeflateRatio > m.packed, m.packed == 0:
		return fmt.Errorf("%w: the member's sizes do not agree", errDamaged)
	}
	return nil
}
