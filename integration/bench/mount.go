package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// A reader does something with the files under a mountpoint, and returns the seconds that count.
type reader func(mountpoint string) (seconds float64, err error)

// A job is timed on new mounts.
type job struct {
	args    []string // flags and sources
	prepare reader   // not timed; may be nil
	read    reader
	check   func(mountpoint string) error // not timed, on the last mount; may be nil

	countMounting bool
}

// A result is of the median run, with the highest peak of all runs.
type result struct {
	seconds float64
	decoded int64 // chunks, during the timed part
	peakMiB float64
}

func (b *bench) measure(j job) (result, error) {
	results := make([]result, b.runs)
	var peak float64
	for i := range results {
		var err error
		if results[i], err = b.measureOnce(j, i == b.runs-1); err != nil {
			return result{}, err
		}
		peak = max(peak, results[i].peakMiB)
	}
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.seconds, b.seconds) })
	middle := results[len(results)/2]
	middle.peakMiB = peak
	return middle, nil
}

// median is for timings that need no daemon of measure's.
func (b *bench) median(run func() (float64, error)) (float64, error) {
	times := make([]float64, b.runs)
	for i := range times {
		var err error
		if times[i], err = run(); err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func (b *bench) measureOnce(j job, check bool) (r result, err error) {
	start := time.Now()
	d, err := b.mount(j.args)
	if err != nil {
		return r, err
	}
	mounting := time.Since(start).Seconds()
	defer func() { err = d.stop(err) }()
	if j.prepare != nil {
		if _, err := j.prepare(d.mountpoint); err != nil {
			return r, err
		}
	}
	before, err := d.chunksDecoded()
	if err != nil {
		return r, err
	}
	if r.seconds, err = j.read(d.mountpoint); err != nil {
		return r, err
	}
	if j.countMounting {
		r.seconds += mounting
	}
	after, statsErr := d.chunksDecoded()
	r.decoded = after - before
	r.peakMiB, err = d.peakMiB()
	if err = errors.Join(statsErr, err); err != nil || !check || j.check == nil {
		return r, err
	}
	return r, j.check(d.mountpoint)
}

type daemon struct {
	mountpoint string
	command    *exec.Cmd
	log        bytes.Buffer
	exited     chan error
}

// newMountpoint is outside the scratch folder, so that removing that can never descend into a mount.
func newMountpoint() (string, error) { return os.MkdirTemp("", "zarrfs-bench-mount-") }

func (b *bench) mount(args []string) (*daemon, error) {
	mountpoint, err := newMountpoint()
	if err != nil {
		return nil, err
	}
	d := &daemon{mountpoint: mountpoint, exited: make(chan error, 1)}
	d.command = b.command(b.binary, slices.Concat([]string{"mount", "--foreground"}, args, []string{mountpoint})...)
	d.command.Stderr = &d.log
	if err := d.command.Start(); err != nil {
		return nil, errors.Join(err, os.Remove(mountpoint))
	}
	go func() { d.exited <- d.command.Wait() }()
	for !harness.IsMounted(mountpoint) {
		select {
		case err := <-d.exited:
			return nil, errors.Join(fmt.Errorf("mount: %s", &d.log), err, os.Remove(mountpoint))
		case <-time.After(time.Millisecond):
		}
	}
	return d, nil
}

// stop unmounts, and adds the end of the daemon's log to a failure.
func (d *daemon) stop(failure error) error {
	_ = d.command.Process.Signal(syscall.SIGTERM) // if it has ended already, its status tells why
	failure = errors.Join(failure, <-d.exited)
	if harness.IsMounted(d.mountpoint) {
		failure = errors.Join(failure, exec.Command(d.command.Path, "unmount", d.mountpoint).Run())
	}
	if failure = errors.Join(failure, os.Remove(d.mountpoint)); failure != nil {
		return fmt.Errorf("%w\n%s", failure, d.log.Bytes()[max(0, d.log.Len()-2000):])
	}
	return nil
}

func (d *daemon) chunksDecoded() (int64, error) {
	data, err := os.ReadFile(filepath.Join(d.mountpoint, ".zarrfs", "stats.json"))
	if err != nil {
		return 0, err
	}
	var stats struct {
		Decoded int64 `json:"chunks_decoded"`
	}
	err = json.Unmarshal(data, &stats)
	return stats.Decoded, err
}

func (d *daemon) peakMiB() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.command.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024, err
}
