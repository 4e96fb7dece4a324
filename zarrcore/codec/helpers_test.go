package codec

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) any { return must(jsondoc.Parse([]byte(text))) }

func parseList(text string) []any { return jsondoc.Object{{Value: parse(text)}}.List("") }

// tryV3 makes a chain whose fill value is zero or empty.
func tryV3(codecs, typeName string, rank int) (*Chain, error) {
	t := must(dtype.ParseV3(typeName))
	var fill []byte
	if !t.Variable() {
		fill = make([]byte, t.Size)
	}
	return NewV3(parseList(codecs), t, fill, rank)
}

func v3(codecs, typeName string, rank int) *Chain { return must(tryV3(codecs, typeName, rank)) }

// v2 makes a chain with all its codecs among the filters.
func v2(filters, descr string, rank int) *Chain {
	return must(NewV2(parseList(filters), nil, "C", must(dtype.ParseV2(descr)), rank))
}

// decode gives the normal form. Elements of variable length each come with a NUL after them.
// It panics if the chain alters its input or writes past its output.
func decode(c *Chain, stored []byte, shape ...int64) ([]byte, error) {
	before := bytes.Clone(stored)
	defer func() {
		if !bytes.Equal(before, stored) {
			panic("the stored bytes were altered")
		}
	}()
	if c.element.Variable() {
		result, err := c.DecodeVariable(stored, shape, 1<<20)
		var joined []byte
		for i := int64(0); err == nil && i < count(shape); i++ {
			offset, length := binary.LittleEndian.Uint32(result[8*i:]), binary.LittleEndian.Uint32(result[8*i+4:])
			joined = append(append(joined, result[offset:offset+length]...), 0)
		}
		return joined, err
	}
	const guard = 128
	size := int(count(shape)) * c.element.Size
	dst := bytes.Repeat([]byte{0xa5}, size+guard)
	err := c.Decode(dst[:size], stored, shape)
	if bytes.Count(dst[size:], []byte{0xa5}) != guard {
		panic("the chain wrote past its output")
	}
	return dst[:size], err
}

func wantDecoded(t *testing.T, want []byte, c *Chain, stored []byte, shape ...int64) {
	t.Helper()
	got, err := decode(c, stored, shape...)
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("%v: error %v\n got %.64x\nwant %.64x", c.Names(), err, got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

// items writes numbers of one type, little-endian.
func items[T any](values ...T) []byte { return must(binary.Append(nil, binary.LittleEndian, values)) }
