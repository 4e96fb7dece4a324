package numeric

import (
	"fmt"
	"unsafe"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// Cast is NumPy's astype.
func Cast(to, from dtype.Type) (Conversion, error) {
	if to.Kind == dtype.Complex && from.Kind == dtype.Complex && to.Size >= 8 && from.Size >= 8 {
		to, from = floatOfSize(to.Size/2), floatOfSize(from.Size/2)
	}
	if to.Unit != "" && from.Unit != "" && (to.Unit != from.Unit || to.Scale != from.Scale) {
		return nil, fmt.Errorf("it does not convert the unit of %s to that of %s", from, to)
	}
	target, source, err := formatsOf(to, from)
	if err != nil {
		return nil, err
	}
	return func(dst, src []byte) error { return cast(target, source, dst, src) }, nil
}

func floatOfSize(size int) dtype.Type { return dtype.Named(fmt.Sprint("float", 8*size)) }

func cast(target, source *format, dst, src []byte) (err error) {
	if target.name == source.name {
		copy(dst, src)
		return nil
	}
	var ints [blockItems]int64
	var floats [blockItems]float64
	for b := (blocks{dst, src, target.size, source.size}); err == nil && len(b.src) > 0; {
		switch dst, src, n := b.next(); {
		case source.float():
			load(source, floats[:n], src)
			err = store(target, dst, floats[:n])
		case source.unsigned64():
			load(source, ints[:n], src)
			err = store(target, dst, asUnsigned(ints[:n]))
		default:
			load(source, ints[:n], src)
			err = store(target, dst, ints[:n])
		}
	}
	return err
}

func asUnsigned(ints []int64) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(ints))), len(ints))
}
