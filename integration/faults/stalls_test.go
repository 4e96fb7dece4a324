//go:build linux

package faults

import (
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// awaitStall returns once the requests for chunks that never come have backed up.
func (s *server) awaitStall(t *testing.T, past int) {
	t.Helper()
	harness.Eventually(t, "a stalled request", func() bool { return len(s.requests()) > past })
	s.awaitQuiet(300 * time.Millisecond)
}

func TestAStalledArrayDoesNotHoldUpAHealthyOne(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.group("s")
	f.array("s/bad", []int{2000, 2048, 2048}, []int{1, 2048, 2048}, gzipped)
	raw := f.line("s/good", 1, 4*kib)
	s := f.serve(func(_ http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.Path, "/bad/") && hold(r, nil)
	})
	m := harness.Mount(t, "--memory=1GiB", "--timeout=1h", s.url+"/s")
	cat(t, m.Path("bad", "data@:,5,5.raw"))
	s.awaitStall(t, 0)
	harness.WantBytes(t, "the healthy array", cat(t, m.Path("good", "c", "0")).output(), raw)
}

func TestADeadHostDoesNotHoldUpAHealthyOne(t *testing.T) {
	t.Parallel()
	const chunks, edge = 32, 2 * mib
	f := newFolder(t)
	f.put("c/chunk", deflate(t, sevens(edge)))
	dead := f.serve(func(_ http.ResponseWriter, r *http.Request) bool { return hold(r, nil) })
	references := object{".zgroup": object{"zarr_format": 2}}
	for name, host := range map[string]*server{"dead": dead, "live": f.serve(nil)} {
		references[name+"/.zarray"] = zarray([]int{chunks, edge}, []int{1, edge}, object{"compressor": object{"id": "gzip"}})
		for i := range chunks {
			references[fmt.Sprintf("%s/%d.0", name, i)] = []string{fmt.Sprintf("%s/c/chunk?copy=%d", host.url, i)}
		}
	}
	f.putJSON("refs.json", references)
	f.age()
	m := harness.Mount(t, "--memory=64MiB", "--timeout=1h", f.path("refs.json"))
	cat(t, m.Path("dead", "data@:,5.raw"))
	dead.awaitStall(t, 0)
	harness.WantBytes(t, "the healthy array", cat(t, m.Path("live", "c", "20", "0")).output(), sevens(edge))
}

// suspend stops a daemon until the returned function is called, or the test ends.
func suspend(t *testing.T, m *harness.Mounted) (resume func()) {
	t.Helper()
	m.Signal(t, syscall.SIGSTOP)
	resume = func() { m.Signal(t, syscall.SIGCONT) }
	t.Cleanup(resume)
	harness.Eventually(t, "the daemon to stop", func() bool {
		return strings.Contains(string(harness.ReadFile(t, fmt.Sprintf("/proc/%d/status", m.PID))), "(stopped)")
	})
	return resume
}

func TestAHungLocalSourceTimesOut(t *testing.T) {
	t.Parallel()
	const edge = 4 * kib
	f := newFolder(t)
	raw := f.line("a", 64, edge)
	source := harness.Mount(t, f.path("a"))
	m := harness.Mount(t, "--timeout=1s", shortTTL, source.Dir)
	harness.WantBytes(t, "before the hang", m.Read(t, "c", "0"), raw[:edge])
	resume := suspend(t, source)
	if outlastTTL(); cat(t, m.Path("c", "63")).succeeded() {
		t.Error("a chunk was read from a source that hangs")
	}
	wantWords(t, string(m.Read(t, ".zarrfs", "errors.log")), "no progress")
	resume()
	outlastTTL()
	harness.WantBytes(t, "after the hang", m.Read(t, "c", "63"), raw[63*edge:])
}

func TestSuspensionIsNotATimeout(t *testing.T) {
	t.Parallel()
	const timeout = 3 * time.Second
	f := newFolder(t)
	raw := f.line("a", 32, 32*kib)
	resumed := make(chan struct{})
	s := f.serve(func(_ http.ResponseWriter, r *http.Request) bool { return hold(r, resumed) })
	m := harness.Mount(t, "--timeout", timeout.String(), s.url+"/a")
	file, outcome := openDirect(t, m.Path("data.raw")), make(chan error, 1)
	go func() { outcome <- file.wantOrError(0, raw) }()
	harness.Eventually(t, "a request", func() bool { return len(s.requests()) > 0 })
	resume := suspend(t, m)
	time.Sleep(timeout + time.Second)
	resume()
	time.AfterFunc(100*time.Millisecond, func() { close(resumed) }) // Timers that have come due fire first.
	must(t, <-outcome)
}

func TestOnlyASignalThatEndsTheReaderEndsItsWait(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	raw := f.line("a", 2, mib)
	released := make(chan struct{})
	s := f.serve(func(_ http.ResponseWriter, r *http.Request) bool { return hold(r, released) })
	path := harness.Mount(t, "--timeout=1h", s.url+"/a").Path("data.raw")
	unprepared := cat(t, path)
	s.awaitStall(t, 0)
	must(t, unprepared.command.Process.Signal(syscall.SIGTERM))
	if unprepared.succeeded() {
		t.Error("a reader without a handler outlived SIGTERM")
	}

	handled := make(chan os.Signal, 1)
	signal.Notify(handled, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(handled)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread, file := syscall.Gettid(), openDirect(t, path)
	go func() {
		defer close(released)
		for i := range 20 {
			time.Sleep(50 * time.Millisecond)
			if err := syscall.Tgkill(os.Getpid(), thread, []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP}[i%2]); err != nil {
				t.Error(err)
			}
		}
	}()
	got := make([]byte, 4*kib)
	_, err := syscall.Pread(int(file.Fd()), got, mib) // Unlike os.File, it does not try again after EINTR.
	<-released
	<-handled
	must(t, err)
	harness.WantBytes(t, "a reader with a handler", got, raw[mib:][:len(got)])
}
