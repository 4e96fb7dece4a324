package zip

import (
	"bytes"
	"context"
)

const pieceSize = 4 << 20

// section streams a run of bytes that is fetched in pieces.
type section struct {
	ctx         context.Context
	fetch       func(ctx context.Context, offset, length int64, allocate func(int) []byte) ([]byte, error)
	offset, end int64
	buffer      []byte
	piece       bytes.Reader
}

func (s *section) Read(dst []byte) (int, error) {
	if length := min(s.end-s.offset, pieceSize); s.piece.Len() == 0 && length > 0 {
		if s.buffer == nil {
			s.buffer = make([]byte, length) // the first piece is the longest
		}
		data, err := s.fetch(s.ctx, s.offset, length, func(n int) []byte { return s.buffer[:n] })
		if err != nil {
			return 0, err
		}
		s.piece.Reset(data)
		s.offset += length
	}
	return s.piece.Read(dst)
}
