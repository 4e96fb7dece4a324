package codec

import (
	"bytes"
	"encoding/base64"
)

func newBase64() *byteStage {
	return &byteStage{
		encodedSize: func(decoded bound) bound { return bound{(decoded.bytes + 2) / 3 * 4, decoded.exact} },
		decode: func(dst, src []byte) (int, error) {
			src = bytes.TrimRight(src, "=")
			if err := roomFor(dst, base64.RawStdEncoding.DecodedLen(len(src))); err != nil {
				return 0, err
			}
			return base64.RawStdEncoding.Decode(dst, src)
		},
	}
}
