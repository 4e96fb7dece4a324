package remote

import (
	"os"

	"golang.org/x/sync/semaphore"

	"github.com/zarrfs/zarrfs/internal/allowance"
)

// spoolMemory is what all spools together may hold in memory. It does not grow with --memory.
var spoolMemory = semaphore.NewWeighted(allowance.Spools.Of(0))

// spool holds a reply until its length is known, since only then can the caller supply a buffer
// that counts towards --memory. It never waits: past the shared allowance, it moves to a temporary
// file without a name. Writes must leave no gap.
type spool struct {
	memory []byte
	file   *os.File
}

func (s *spool) WriteAt(data []byte, offset int64) (int, error) {
	if end := offset + int64(len(data)); s.file == nil && end > int64(len(s.memory)) {
		if err := s.grow(max(end, 2*int64(len(s.memory)))); err != nil {
			return 0, err
		}
	}
	if s.file != nil {
		return s.file.WriteAt(data, offset)
	}
	return copy(s.memory[offset:], data), nil
}

func (s *spool) ReadAt(dst []byte, offset int64) (int, error) {
	if s.file != nil {
		return s.file.ReadAt(dst, offset)
	}
	return copy(dst, s.memory[offset:]), nil
}

func (s *spool) grow(size int64) (err error) {
	if spoolMemory.TryAcquire(size - int64(len(s.memory))) {
		larger := make([]byte, size)
		copy(larger, s.memory)
		s.memory = larger
		return nil
	}
	if s.file, err = os.CreateTemp("", "zarrfs"); err != nil {
		return err
	}
	if err = os.Remove(s.file.Name()); err == nil {
		_, err = s.file.Write(s.memory)
	}
	s.releaseMemory()
	return err
}

func (s *spool) releaseMemory() {
	spoolMemory.Release(int64(len(s.memory)))
	s.memory = nil
}

func (s *spool) close() {
	s.releaseMemory()
	if s.file != nil {
		_ = s.file.Close()
	}
}
