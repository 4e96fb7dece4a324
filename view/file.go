package view

import (
	"context"
	"errors"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// File is a file of the view, with a size and a layout that never change.
type File struct {
	view      *View
	path      string
	layout    layout.Layout
	volatile  bool
	part      bool // it shows a box of an array, and not all of it
	footprint int64
	history   *history
	turn      *turn // nil unless it is one of a folder's
}

func (v *View) newFile(path string, l layout.Layout, footprint int64) *File {
	return &File{view: v, path: path, layout: l, footprint: footprint}
}

// Size never changes.
func (f *File) Size() int64 { return f.layout.Size() }

// Footprint is about how many bytes the File keeps alive.
func (f *File) Footprint() int64 { return f.footprint }

// Volatile reports whether the file is a snapshot taken at its lookup, which must not be cached.
func (f *File) Volatile() bool { return f.volatile }

// Modified is the mtime. It moves on when a lookup or an Open finds that bytes which the file has served may have changed.
func (f *File) Modified() time.Time { return f.history.lastModified() }

// Continues reports whether the file has the layout of one from an earlier lookup, and knows what that has served.
// Bytes that were cached for the one may then be kept for the other, for as long as Modified stays the same.
func (f *File) Continues(earlier *File) bool { return f.history == earlier.history }

// Open starts a reader, which sees the store as it was at most a ttl ago. It fails only if ctx ends.
func (f *File) Open(ctx context.Context) (*Reader, error) {
	if !f.volatile {
		f.view.histories.open(f.history)
	}
	modified, err := f.history.revalidate(ctx, time.Now())
	if err != nil {
		return nil, err
	}
	reader := zarrcore.NewReader(f.history.served)
	reader.InSeries = f.turn != nil && f.turn.opened.follows(f.turn.ordinal)
	return &Reader{File: f, AsOf: modified, reader: reader}, nil
}

// Reader is an open file. Its reads are predicted, and it is safe for concurrent use.
type Reader struct {
	*File
	// AsOf is the file's mtime when it was opened.
	AsOf   time.Time
	reader *zarrcore.Reader
}

// ExpectWhole says, before the first read, that all of the file will be read in order. Prefetching then need not start slowly.
func (r *Reader) ExpectWhole() { r.reader.Whole = !r.part && !r.reader.InSeries }

// ReadAt fills dst, or as much of it as there is before the end of the file, or fails. Cancelling ctx ends the wait.
func (r *Reader) ReadAt(ctx context.Context, dst []byte, offset int64) (n int, err error) {
	dst = r.clip(dst, offset)
	if err := r.read(len(dst), func() error { return layout.ReadAt(r.reading(ctx), r.layout, dst, offset) }); err != nil {
		return 0, err
	}
	return len(dst), nil
}

// Borrow is ReadAt for a caller who only writes the bytes out. It spares the copy into the buffer where it can.
// With less effort than zarrcore.Required, it may fail with zarrcore.ErrCostly.
func (r *Reader) Borrow(ctx context.Context, buffer []byte, offset int64, effort zarrcore.Effort) (reply *zarrcore.Reply, err error) {
	if effort == zarrcore.CachedOnly && !r.part {
		return nil, zarrcore.ErrCostly // other layouts may read chunks on the side
	}
	if buffer = r.clip(buffer, offset); len(buffer) == 0 {
		return &zarrcore.Reply{}, nil
	}
	err = r.read(len(buffer), func() error {
		reply, err = r.reading(ctx).With(effort).Borrow(buffer, func(b *zarrcore.Batch) error { return r.layout.Gather(b, buffer, offset) })
		return err
	})
	return reply, err
}

// Close cancels what is being prefetched for the reader.
func (r *Reader) Close() { r.reader.Close() }

func (r *Reader) reading(ctx context.Context) *zarrcore.Reading {
	return r.reader.Reading(allowance.NewContext(ctx, r.view.engine.Budget))
}

func (r *Reader) clip(dst []byte, offset int64) []byte {
	return dst[:max(0, min(int64(len(dst)), r.Size()-offset))]
}

// read runs a read of so many bytes, and counts or logs it.
func (r *Reader) read(bytes int, read func() error) error {
	err := cache.Guard(read)
	switch {
	case err == nil && !r.volatile:
		r.view.served.Add(int64(bytes))
	case err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, zarrcore.ErrCostly):
		r.view.failures.add(r.path, err)
	}
	return err
}
