package view

import (
	"container/list"
	"context"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrfs/zarrfs/zarrcore"
)

// history is what one layout of a path has served, and since when all of that has been unchanged. It outlives a File, so that
// the path's mtime can follow rewritten chunks.
type history struct {
	path       string
	generation uint64
	served     *zarrcore.ReadSet
	opened     atomic.Bool
	place      *list.Element // guarded by the table's mutex; nil once evicted

	mu       sync.Mutex
	modified time.Time
}

func newHistory(path string, generation uint64, modified time.Time) *history {
	return &history{path: path, generation: generation, served: zarrcore.NewReadSet(), modified: modified}
}

// revalidate checks that what was served holds until a time. If it may not, the mtime moves on, and the history starts anew.
func (h *history) revalidate(ctx context.Context, until time.Time) (modified time.Time, err error) {
	before := h.lastModified()
	if h.served.Revalidate(ctx, until) {
		return h.lastModified(), nil
	}
	if err := ctx.Err(); err != nil {
		return time.Time{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.modified.Equal(before) { // otherwise another caller has seen to it
		h.served.Reset()
		h.modified = after(h.modified)
	}
	return h.modified, nil
}

func (h *history) lastModified() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.modified
}

// after is now, or just after an earlier mtime if the clock has not moved on since.
func after(earlier time.Time) time.Time {
	if now := time.Now().Round(0); now.After(earlier) {
		return now
	}
	return earlier.Add(time.Nanosecond)
}

// historyBytes is about what a history takes besides its path and its objects.
const historyBytes = 400

// historyTable keeps the histories of the paths that were looked up lately.
type historyTable struct {
	capacity int64
	started  time.Time
	seed     maphash.Seed

	mu     sync.Mutex
	byPath map[string]*history
	recent list.List // the least recently looked up first
	bytes  int64
	// forgotten has a bit, chosen by hash, for each path whose history mattered and was evicted. Nobody can tell any more whether
	// such a file has changed, so it counts as changed.
	forgotten [1 << 14]uint64
}

func newHistoryTable(capacity int64) *historyTable {
	return &historyTable{capacity: capacity, started: time.Now().Round(0), seed: maphash.MakeSeed(), byPath: map[string]*history{}}
}

// of returns the history of a path's present layout.
func (t *historyTable) of(path string, generation uint64) *history {
	t.mu.Lock()
	defer t.mu.Unlock()
	modified := t.started
	if old := t.byPath[path]; old != nil && old.generation == generation {
		t.recent.MoveToBack(old.place)
		return old
	} else if old != nil {
		modified = after(old.lastModified())
		t.evict(old)
	} else if word, bit := t.bitOf(path); *word&bit != 0 {
		modified = after(modified)
	}
	h := newHistory(path, generation, modified)
	t.byPath[path], h.place = h, t.recent.PushBack(h)
	for t.bytes += historyBytes + int64(len(path)); t.bytes > t.capacity && t.recent.Len() > 1; {
		t.evict(t.recent.Front().Value.(*history))
	}
	return h
}

// open notes that a history is going to matter.
func (t *historyTable) open(h *history) {
	if h.opened.Swap(true) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if h.place == nil {
		t.markForgotten(h.path)
	}
}

func (t *historyTable) evict(h *history) {
	t.recent.Remove(h.place)
	delete(t.byPath, h.path)
	h.place = nil
	t.bytes -= historyBytes + int64(len(h.path))
	if h.opened.Load() || !h.lastModified().Equal(t.started) {
		t.markForgotten(h.path)
	}
}

func (t *historyTable) markForgotten(path string) {
	word, bit := t.bitOf(path)
	*word |= bit
}

func (t *historyTable) bitOf(path string) (word *uint64, bit uint64) {
	hash := maphash.String(t.seed, path)
	return &t.forgotten[hash/64%uint64(len(t.forgotten))], 1 << (hash % 64)
}
