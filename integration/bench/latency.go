package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
)

func mountLatency(b *bench) {
	t := b.table("`zarrfs mount`, then one chunk file", "Milliseconds")
	for _, name := range sixStores {
		t.workloadRow("latency/"+name, name, func(w *workload) ([]string, error) {
			seconds, err := b.median(w.mountAndReadChunk)
			return []string{atMost(1000*seconds, 50)}, err
		})
	}
}

// mountAndReadChunk mounts in the background as a user does, so that starting the daemon is counted.
func (w *workload) mountAndReadChunk() (seconds float64, err error) {
	b := w.bench
	mountpoint, err := newMountpoint()
	if err != nil {
		return 0, err
	}
	defer os.Remove(mountpoint)
	mounting, err := b.execute(nil, b.binary, "mount", w.store, mountpoint)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, exec.Command(b.binary, "unmount", mountpoint).Run()) }()
	firstChunk := w.chunkFiles(1)
	reading, err := clock(func() error { return firstChunk(io.Discard, mountpoint) })
	if err != nil {
		return 0, err
	}
	return mounting + reading, w.checkExtractor(firstChunk, mountpoint, "first-chunk")
}
