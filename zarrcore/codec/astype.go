package codec

import (
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/numeric"
)

func newAsType(config jsondoc.Object, in input) (filter, error) {
	return newCast(settings{Object: config}, "decode_dtype", "encode_dtype", in)
}

// newQuantize undoes only the cast: the digits that were dropped are gone.
func newQuantize(config jsondoc.Object, in input) (filter, error) {
	return newCast(settings{Object: config}, "dtype", "astype", in)
}

// newBitRound has nothing to undo.
func newBitRound(_ jsondoc.Object, in input) (filter, error) {
	return filter{decoded: in.element, encoded: in.element}, nil
}

func newCast(s settings, decodedKey, encodedKey string, in input) (f filter, err error) {
	f = s.filterTypes(decodedKey, encodedKey, in)
	if s.err != nil || f.decoded.WithEndian(false).Equal(f.encoded.WithEndian(false)) && f.decoded.Size > 0 {
		return f, s.err
	}
	f.convert, err = numeric.Cast(f.decoded, f.encoded)
	return f, err
}
