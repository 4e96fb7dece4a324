package scratch

import (
	"errors"
	"io"
)

// ReadAll reads a streaming decoder to its end, or until it outgrows dst.
func ReadAll(dst []byte, r io.Reader) (int, error) {
	beyond := Get(1)
	defer beyond.Release()
	for n := 0; ; {
		room := dst[n:]
		if len(room) == 0 {
			room = beyond.Bytes
		}
		got, err := r.Read(room)
		switch n += got; {
		case n > len(dst):
			return 0, OverflowError{}
		case errors.Is(err, io.EOF):
			return n, nil
		case err != nil:
			return 0, err
		}
	}
}
