package fs

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestOnlyASignalThatEndsTheProgramOrCtrlCEndsItsWait(t *testing.T) {
	for name, c := range map[string]struct {
		signal syscall.Signal
		line   string // that has the signal too
		want   caller
	}{
		"SIGKILL":           {syscall.SIGKILL, "", stopping},
		"SIGQUIT":           {syscall.SIGQUIT, "", stopping},
		"SIGXCPU":           {syscall.SIGXCPU, "", stopping},
		"a handled SIGINT":  {syscall.SIGINT, "SigCgt", stopping},
		"a blocked SIGINT":  {syscall.SIGINT, "SigBlk", waiting},
		"a handled SIGTERM": {syscall.SIGTERM, "SigCgt", waiting},
		"a handled SIGHUP":  {syscall.SIGHUP, "SigCgt", waiting},
		"Ctrl-Z":            {syscall.SIGTSTP, "", waiting},
		"SIGWINCH":          {syscall.SIGWINCH, "", waiting},
	} {
		status := fmt.Sprintf("State:\tD (disk sleep)\nShdPnd:\t%016[1]x\n%[2]s:\t%016[1]x\n", uint64(1)<<(c.signal-1), c.line)
		if got := parseStatus(status); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// slowWaits makes requests of a thread that have waited for a second. It runs a check, and counts those that have ended.
func slowWaits(thread int, readaheads, others int, stalled bool) (ended int) {
	var waits []*wait
	for i := range readaheads + others {
		w := &wait{thread: uint32(thread), began: time.Now().Add(-time.Second)}
		if w.ctx, w.cancel = context.WithCancel(context.Background()); i < readaheads {
			w.decline = func() bool { return true }
		}
		defer w.cancel()
		waits = append(waits, w)
	}
	(&waitList{places: 8}).check(waits, stalled)
	for _, w := range waits {
		if w.ctx.Err() != nil {
			ended++
		}
	}
	return ended
}

func TestStalledReadaheadGivesUpItsPlaceOnlyIfPlacesAreShort(t *testing.T) {
	few, many, slow := slowWaits(os.Getpid(), 4, 10, true), slowWaits(os.Getpid(), 8, 10, true), slowWaits(os.Getpid(), 8, 10, false)
	if few != 0 || many != 8 || slow != 0 {
		t.Errorf("%d of 4 and %d of 8 have ended, and %d of 8 that are only slow", few, many, slow)
	}
}

func TestReadaheadForAReaderThatHasGoneEnds(t *testing.T) {
	reader := exec.Command("true")
	if err := reader.Run(); err != nil {
		t.Fatal(err)
	}
	if ended := slowWaits(reader.Process.Pid, 1, 1, false); ended != 1 {
		t.Errorf("%d have ended", ended)
	}
}

func TestARequestForDeclinedPagesIsNotDeclinedAgain(t *testing.T) {
	var d declinedSpans
	if !d.add(fileSpan{2, 0, 100}) || d.add(fileSpan{2, 50, 60}) || !d.add(fileSpan{2, 100, 200}) || !d.add(fileSpan{3, 0, 100}) {
		t.Error("only a span that overlaps an earlier one of its file must be served")
	}
}
