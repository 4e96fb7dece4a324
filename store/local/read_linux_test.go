package local_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

func TestAFileThatIsPartlyCachedReadsWhole(t *testing.T) {
	s, dir, put := open(t)
	content := make([]byte, 3<<20+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	put("file", content)
	file, err := os.Open(filepath.Join(dir, "file"))
	must(t, err)
	defer file.Close()
	must(t, file.Sync())
	must(t, unix.Fadvise(int(file.Fd()), 1<<20, 0, unix.FADV_DONTNEED))
	storetest.Want(t, s, "file", store.Request{Offset: 5}, content[5:])
}

func TestWrittenIsNotFooledByAnOldMtime(t *testing.T) {
	s, dir, put := open(t)
	before := time.Now()
	put("file", []byte("new"))
	must(t, os.Chtimes(filepath.Join(dir, "file"), time.Unix(1, 0), time.Unix(1, 0)))
	if info, err := s.Stat(t.Context(), "file"); err != nil || info.Written.Before(before) || time.Until(info.Written) > 3*time.Second {
		t.Errorf("written after %v, and reported as %v (%v)", before, info.Written, err)
	}
}
