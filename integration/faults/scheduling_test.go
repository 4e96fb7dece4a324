//go:build linux

package faults

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

const (
	lineEdge = 64 * kib
	// heldFrom is the first chunk of the long line that a reader who has come so far finds held back.
	heldFrom = 640
)

// longLine is a mount of ten million remote chunks.
type longLine struct {
	*server
	path    string
	release func()
}

// mountLongLine holds back the replies for the chunks from heldFrom on, until release is called.
func mountLongLine(t *testing.T) longLine {
	t.Helper()
	f := newFolder(t)
	f.array("a", []int{10_000_000 * lineEdge}, []int{lineEdge}, gzipped)
	f.age()
	released, answer := make(chan struct{}), always(deflate(t, sevens(lineEdge)))
	s := f.serve(func(w http.ResponseWriter, r *http.Request) bool {
		number, _ := strconv.Atoi(path.Base(r.URL.Path))
		return number >= heldFrom && hold(r, released) || answer(w, r)
	})
	m := harness.Mount(t, "--memory=1GiB", "--timeout=1h", s.url+"/a")
	return longLine{s, m.Path("data.raw"), sync.OnceFunc(func() { close(released) })}
}

// readUpToTheHeld returns when the prefetches beyond have backed up.
func (l longLine) readUpToTheHeld(t *testing.T) direct {
	t.Helper()
	file, block := openDirect(t, l.path), sevens(16*lineEdge)
	for offset := 0; offset < heldFrom*lineEdge; offset += len(block) {
		file.want(offset, block)
	}
	harness.Eventually(t, "prefetching", func() bool { return l.distinctChunks() > heldFrom })
	l.awaitQuiet(300 * time.Millisecond)
	return file
}

func TestRequestsStopAfterTheReaderLeaves(t *testing.T) {
	t.Parallel()
	l := mountLongLine(t)
	must(t, l.readUpToTheHeld(t).Close())
	l.awaitQuiet(2 * time.Second)
	begun := l.distinctChunks()
	l.release()
	l.awaitQuiet(time.Second)
	if late := l.distinctChunks() - begun; late > 16 {
		t.Errorf("%d further chunks were requested", late)
	}
}

func TestADemandedChunkOvertakesPrefetches(t *testing.T) {
	t.Parallel()
	const demanded = 3500
	l := mountLongLine(t)
	l.readUpToTheHeld(t)
	second, outcome := openDirect(t, l.path), make(chan error)
	go func() { outcome <- second.wantOrError(demanded*lineEdge, sevens(16)) }()
	l.awaitQuiet(time.Second)
	begun := len(l.requests())
	l.release()
	must(t, <-outcome)
	// The requests that start together, as the held ones end, arrive in any order.
	if ahead := slices.Index(l.requests(), fmt.Sprint("/a/c/", demanded)) - begun; ahead > begun-heldFrom+64 {
		t.Errorf("%d queued prefetches went first", ahead)
	}
}

func TestManySequentialReadersAllGetReadahead(t *testing.T) {
	t.Parallel()
	const readers, turns = 24, 16
	l := mountLongLine(t)
	l.release()
	var files []direct
	for range readers {
		files = append(files, openDirect(t, l.path))
	}
	foreseen := 0
	for turn := range turns {
		requested := l.requests()
		for reader, file := range files {
			number := reader*100_000 + turn
			if turn >= turns/2 && slices.Contains(requested, fmt.Sprint("/a/c/", number)) {
				foreseen++
			}
			file.want(number*lineEdge, sevens(lineEdge))
		}
		l.awaitQuiet(50 * time.Millisecond)
	}
	if later := readers * turns / 2; foreseen < later*4/5 {
		t.Errorf("%d of the later %d reads were prefetched", foreseen, later)
	}
}

func TestALookAtAHeaderCostsAtMostAPageOfChunks(t *testing.T) {
	t.Parallel()
	const edge = 64
	f := newFolder(t)
	f.array("a", []int{100_000, 100_000, 100_000}, []int{edge, edge, edge}, gzipped)
	f.age()
	s := f.serve(always(deflate(t, sevens(edge*edge*edge))))
	m := harness.Mount(t, "--memory=1GiB", s.url+"/a")
	harness.WantBytes(t, "the header", start(t, `head -c6 "$1"`, m.Path("data.npy")).output(), []byte("\x93NUMPY"))
	if s.awaitQuiet(500 * time.Millisecond); s.distinctChunks() > 4*kib/edge {
		t.Errorf("%d chunks were fetched", s.distinctChunks())
	}
	harness.WantBytes(t, "a selection", m.Read(t, "data@9,9,:64.raw"), sevens(edge))
}

func TestOpensDoNotStarveARead(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	raw := f.line("a", 1, 64*kib)
	s := f.serve(func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(100 * time.Millisecond)
		return false
	})
	file := harness.Mount(t, "--ttl=0", s.url+"/a").Path("data.raw")
	start(t, `while true < "$1"; do sleep 0.005; done`, file)
	got := cat(t, file).finishUnless(func() string {
		if len(s.requests()) > 40 {
			return "a read of one chunk has outlasted 40 requests"
		}
		return ""
	})
	harness.WantBytes(t, "a read among opens", got, raw)
}
