package commands

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
)

// mountStalled mounts an array whose server holds back chunks until resume is called. The channel
// closes when the first is asked for.
func mountStalled(t *testing.T) (m *harness.Mounted, stalled <-chan struct{}, resume func()) {
	t.Helper()
	asked, resumed := make(chan struct{}), make(chan struct{})
	noteAsked, resume := sync.OnceFunc(func() { close(asked) }), sync.OnceFunc(func() { close(resumed) })
	files := slowstore.Handler(newStore(t), slowstore.Options{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/c/") {
			noteAsked()
			<-resumed
		}
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	m = harness.Mount(t, "--timeout", "1h", server.URL+"/a")
	t.Cleanup(resume)
	return m, asked, resume
}

// cat dies of SIGINT, while dd catches it and so waits on the kernel's readahead.
func TestCtrlCEndsAStalledRead(t *testing.T) {
	t.Parallel()
	for program, prefix := range map[string]string{"cat": "", "dd": "if="} {
		t.Run(program, func(t *testing.T) {
			m, stalled, resume := mountStalled(t)
			reader := exec.Command(harness.Need(t, program), prefix+m.Path("data.raw"))
			must(t, reader.Start())
			<-stalled
			must(t, reader.Process.Signal(syscall.SIGINT))
			giveUp := time.AfterFunc(time.Minute, resume)
			if err := reader.Wait(); !giveUp.Stop() || err == nil {
				t.Errorf("the reader waited out the stall: %v", err)
			}
			resume()
			harness.WantBytes(t, "a later read", m.Read(t, "data.raw"), grid.Raw())
		})
	}
}

func TestOtherSignalsInterruptNothing(t *testing.T) {
	t.Parallel()
	m, stalled, resume := mountStalled(t)
	// Direct reads are the ones that the kernel interrupts.
	descriptor, err := syscall.Open(m.Path("data.raw"), syscall.O_RDONLY|syscall.O_DIRECT|syscall.O_CLOEXEC, 0)
	must(t, err)
	defer syscall.Close(descriptor)

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread := syscall.Gettid()
	go func() {
		defer resume()
		<-stalled
		for range 50 {
			if err := syscall.Tgkill(syscall.Getpid(), thread, syscall.SIGURG); err != nil {
				t.Error(err)
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()
	data := make([]byte, 4096)
	_, err = syscall.Read(descriptor, data) // unlike os.File, it does not retry on EINTR
	must(t, err)
	harness.WantBytes(t, "the first page", data, grid.Raw()[:len(data)])
}
