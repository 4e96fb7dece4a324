package jsondoc

import (
	"bytes"
	"sync/atomic"
	"weak"

	"github.com/zarrfs/zarrfs/internal/intmath"
)

// leastUnparsedBytes is the size from which Shallow keeps a list or an object as its source.
const leastUnparsedBytes = 64 << 10

// unparsed is a checked list or object, kept as its source. That is several times smaller than its values.
type unparsed struct {
	source []byte
	// recent spares a series of calls the parsing, and keeps nothing alive.
	recent atomic.Pointer[weak.Pointer[any]]
}

// Shallow is Value for attributes, which may be large and are mostly never looked at. The large members of an
// object are parsed only when they are asked for.
func (s *Scanner) Shallow() any {
	if s.Peek() != '{' {
		return s.Value()
	}
	return s.Members(func(string) any {
		if first := s.Peek(); first != '[' && first != '{' {
			return s.Value()
		}
		source := s.Raw()
		if len(source) >= leastUnparsedBytes {
			return &unparsed{source: bytes.Clone(source)}
		}
		return (&Scanner{window: source}).Value()
	})
}

// parsed is v as one of the kinds that the package documents.
func parsed(v any) any {
	u, ok := v.(*unparsed)
	if !ok {
		return v
	}
	if recent := u.recent.Load(); recent != nil {
		if value := recent.Value(); value != nil {
			return *value
		}
	}
	value := (&Scanner{window: u.source}).Value()
	u.recent.Store(new(weak.Make(&value)))
	return value
}

func sameSource(a, b any) bool {
	first, ok := a.(*unparsed)
	second, also := b.(*unparsed)
	return ok && also && bytes.Equal(first.source, second.source)
}

// Footprint is how many bytes of memory a value keeps alive.
func Footprint(v any) int64 {
	const interfaceBytes, stringBytes, sliceBytes, allocationUnit = 16, 16, 24, 8
	text := func(length int) int64 { return stringBytes + int64(intmath.RoundUp(length, allocationUnit)) }
	switch v := v.(type) {
	case string:
		return text(len(v))
	case Number:
		return text(len(v))
	case *unparsed:
		return text(cap(v.source))
	case []any:
		size := sliceBytes + int64(cap(v))*interfaceBytes
		for _, item := range v {
			size += Footprint(item)
		}
		return size
	case Object:
		size := sliceBytes + int64(cap(v))*interfaceBytes + int64(cap(v)-len(v))*stringBytes
		for _, member := range v {
			size += text(len(member.Name)) + Footprint(member.Value)
		}
		return size
	}
	return 0
}
