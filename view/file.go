package view

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// File is a file of the view. It remembers what the bytes that it has served depend on, so whoever
// caches those bytes keeps one File for as long.
type File struct {
	view      *View
	path      string
	layout    layout.Layout
	volatile  bool
	footprint int64
	ledger    *zarrcore.Ledger

	opening sync.Mutex
	dropped time.Time
}

func (v *View) newFile(path string, l layout.Layout, footprint int64) *File {
	return &File{view: v, path: path, layout: l, footprint: footprint, ledger: zarrcore.NewLedger()}
}

// Size never changes.
func (f *File) Size() int64 { return f.layout.Size() }

// Footprint is about how many bytes the File keeps alive.
func (f *File) Footprint() int64 { return f.footprint }

// Volatile reports whether the file is a snapshot taken at its lookup, which must not be cached.
func (f *File) Volatile() bool { return f.volatile }

// Open makes further reads show the store as it was at most a ttl ago, and reports whether the bytes
// served so far may be kept.
func (f *File) Open(ctx context.Context) (keepPages bool) {
	// The kernel drops the pages only after our answer, and another reader may get in before that.
	const droppingTime = 100 * time.Millisecond
	f.opening.Lock()
	defer f.opening.Unlock()
	if !f.ledger.Renew(ctx) {
		f.ledger.Reset()
		f.dropped = time.Now()
	}
	return time.Since(f.dropped) > droppingTime
}

// ReadAt fills dst, or as much of it as there is before the end of the file, or fails.
// Cancelling ctx ends the wait and not the loads.
func (f *File) ReadAt(ctx context.Context, dst []byte, offset int64) (int, error) {
	dst = dst[:max(0, min(int64(len(dst)), f.Size()-offset))]
	err := cache.Guard(func() error { return layout.ReadAt(f.ledger.Reading(ctx), f.layout, dst, offset) })
	if err != nil {
		if !errors.Is(err, context.Canceled) {
			f.view.failures.add(f.path, err)
		}
		return 0, err
	}
	if !f.volatile {
		f.view.served.Add(int64(len(dst)))
	}
	return len(dst), nil
}
