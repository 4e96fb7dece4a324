package main

import (
	"errors"
	"io"

	"github.com/zarrfs/zarrfs"
	"github.com/zarrfs/zarrfs/integration/harness"
)

func serverSpeed(b *bench) {
	t := b.table("First read over HTTP: `curl` of data.raw from a new `zarrfs serve`, against `zarrfs cat`, both into /dev/null",
		"curl", "cat", "Share of the speed of cat", "cat into a pipe", "Share of that speed", "Ratio to tensorstore")
	for _, name := range sixStores {
		t.workloadRow("serve/"+name, name, func(w *workload) ([]string, error) {
			served, curlErr := w.timeAndCheck(w.curl)
			written, catErr := w.cat()
			// Into /dev/null, cat hands no byte to anyone. A pipe, like a socket, has the kernel copy each byte twice.
			piped, pipeErr := b.median(func() (float64, error) {
				return b.execute(nil, "bash", "-o", "pipefail", "-c", `"$0" cat "$1" "$2" | cat`, b.binary, w.store, rawFile)
			})
			theirs, theirErr := w.tensorstoreBest()
			return []string{
				number(served), number(written), atLeast(written/served, 0.8), number(piped), number(piped / served), number(theirs / served),
			}, errors.Join(curlErr, catErr, pipeErr, theirErr)
		})
	}
}

func catSpeed(b *bench) {
	t := b.table("First read through `zarrfs cat`, into /dev/null", "zarrfs", "tensorstore", "Ratio")
	b.againstTensorstore(t, "cat/", (*workload).cat)
}

func packageSpeed(b *bench) {
	t := b.table("First read through the Go package: `Open`, and `io.Copy` of data.raw", "zarrfs", "tensorstore", "Ratio")
	b.againstTensorstore(t, "package/", func(w *workload) (float64, error) { return w.timeAndCheck(w.copyInProcess) })
}

// againstTensorstore has a row for each store, for a way to read it that needs no kernel.
func (b *bench) againstTensorstore(t *table, prefix string, measure func(*workload) (float64, error)) {
	speeds := ratios{name: "against tensorstore", eachBar: 1.25, meanBar: 2}
	for _, name := range sixStores {
		t.workloadRow(prefix+name, name, func(w *workload) ([]string, error) {
			ours, ourErr := measure(w)
			theirs, theirErr := w.tensorstoreBest()
			if err := errors.Join(ourErr, theirErr); err != nil {
				return nil, err
			}
			return []string{number(ours), number(theirs), speeds.add(theirs, ours)}, nil
		})
	}
	speeds.printMean()
}

// timeAndCheck times a way to write all of data.raw, for which a nil writer stands for nowhere, and then checks its bytes.
func (w *workload) timeAndCheck(write func(io.Writer) (seconds float64, err error)) (float64, error) {
	seconds, err := w.bench.median(func() (float64, error) { return write(nil) })
	if err != nil {
		return 0, err
	}
	return seconds, w.checkExtractor(func(out io.Writer, _ string) error {
		_, err := write(out)
		return err
	}, "", "whole")
}

func (w *workload) cat() (float64, error) {
	return w.timeAndCheck(func(out io.Writer) (float64, error) {
		return w.bench.execute(out, w.bench.binary, "cat", w.store, rawFile)
	})
}

func (w *workload) curl(out io.Writer) (float64, error) {
	server, err := harness.StartServer(w.bench.command(w.bench.binary, "serve", w.store))
	if err != nil {
		return 0, err
	}
	seconds, err := w.bench.execute(out, "curl", "--silent", "--show-error", "--fail", server.URL+rawFile)
	return seconds, errors.Join(err, server.Stop())
}

// copyInProcess times the checkout's code, whatever -binary says.
func (w *workload) copyInProcess(out io.Writer) (float64, error) {
	if out == nil {
		out = io.Discard
	}
	return clock(func() error {
		files, err := zarrfs.Open(w.bench.ctx, zarrfs.Options{}, w.store)
		if err != nil {
			return err
		}
		defer files.Close()
		file, err := files.Open(rawFile)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(out, file)
		return err
	})
}
