package fs

import (
	"container/list"
	"crypto/sha256"
	"encoding/binary"
	"path"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/zarrfs/zarrfs/view"
)

// The kernel forgets inodes only when it is short of memory itself, so past these budgets it is told to.
// Directories have their own, so that a walk over many files evicts nobody's working directory.
const (
	fileBudget      = 32 << 20
	directoryBudget = 10 << 20
	inodeBytes      = 320
)

// inode is a file or directory that the kernel knows.
type inode struct {
	id         uint64
	path       string
	file       *view.File // nil for a directory
	generation uint64
	modified   time.Time

	// Guarded by the table's mutex.
	parent  *inode
	lookups uint64
	place   *list.Element // nil once evicted
}

// directoryEntry is how the kernel is told to drop an inode.
type directoryEntry struct {
	parent uint64
	name   string
}

// inodeTable holds an inode from its first lookup until the kernel forgets it.
type inodeTable struct {
	// evicted carries the inodes that the kernel should drop. Telling it takes the lock of a directory
	// that a lookup may hold, so no request does so itself.
	evicted chan directoryEntry

	mutex              sync.RWMutex
	byID               map[uint64]*inode
	byPath             map[string]*inode // the latest generation
	files, directories queue
	lastID             uint64
	// changed is when a file last got a new generation. New inodes take it as their mtime, which is
	// therefore constant on an unchanged store and never goes back.
	changed time.Time
}

func newInodeTable() *inodeTable {
	root := &inode{id: fuse.FUSE_ROOT_ID, lookups: 1, modified: time.Now()}
	return &inodeTable{
		evicted: make(chan directoryEntry, 1024),
		byID:    map[uint64]*inode{root.id: root},
		byPath:  map[string]*inode{},
		lastID:  root.id,
		changed: root.modified,
	}
}

// inodeNumber is st_ino: the same for a path on every mount, and never 0.
func inodeNumber(path string) uint64 {
	sum := sha256.Sum256([]byte(path))
	return binary.LittleEndian.Uint64(sum[:])>>1 | 1
}

// isSnapshot reports whether every lookup of an entry has content of its own.
func isSnapshot(entry view.Entry) bool { return entry.File != nil && entry.File.Volatile() }

// stands reports whether the inode can go on serving what a new lookup found. If not, its open
// descriptors keep it, and with it their size and layout.
func (n *inode) stands(entry view.Entry) bool {
	if n.file == nil || entry.File == nil {
		return n.file == entry.File
	}
	return n.generation == entry.Generation && !isSnapshot(entry)
}

// footprint is about how many bytes the inode keeps alive.
func (n *inode) footprint() int64 {
	size := inodeBytes + int64(len(n.path))
	if n.file != nil {
		size += n.file.Footprint()
	}
	return size
}

func (t *inodeTable) get(id uint64) *inode {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	return t.byID[id]
}

func (t *inodeTable) count() int {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	return len(t.byID)
}

// remember counts one lookup, and returns the inode that answers it.
func (t *inodeTable) remember(parent *inode, path string, entry view.Entry) *inode {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	n := t.byPath[path]
	if n == nil || !n.stands(entry) {
		modified := t.changed
		if isSnapshot(entry) {
			modified = time.Now()
		} else if n != nil {
			modified = time.Now()
			t.changed = modified
		}
		t.lastID++
		n = &inode{id: t.lastID, path: path, file: entry.File, generation: entry.Generation, modified: modified}
		t.byID[n.id], t.byPath[path] = n, n
	}
	n.parent = parent
	n.lookups++
	// Evicting a directory evicts all below it, so it counts as used after them.
	for used := n; used.parent != nil && used.lookups > 0; used = used.parent {
		t.queueOf(used).touch(used)
	}
	t.trim(&t.files, fileBudget)
	t.trim(&t.directories, directoryBudget)
	return n
}

func (t *inodeTable) forget(id, lookups uint64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	n := t.byID[id]
	if n.lookups -= lookups; n.lookups > 0 {
		return
	}
	delete(t.byID, id)
	if t.byPath[n.path] == n {
		delete(t.byPath, n.path)
	}
	t.queueOf(n).remove(n)
}

func (t *inodeTable) queueOf(n *inode) *queue {
	if n.file == nil {
		return &t.directories
	}
	return &t.files
}

// trim evicts the oldest inodes past the budget, but never the last. One that is open lives on until
// it is closed.
func (t *inodeTable) trim(q *queue, budget int64) {
	for q.bytes > budget && q.inodes.Len() > 1 {
		oldest := q.inodes.Front().Value.(*inode)
		select {
		case t.evicted <- directoryEntry{oldest.parent.id, path.Base(oldest.path)}:
			q.remove(oldest)
		default:
			return // a later lookup catches up
		}
	}
}

// letEvictionsCatchUp slows a lookup down while they are behind. It cannot wait for them, since the kernel holds
// the lock that they need until the lookup is answered.
func (t *inodeTable) letEvictionsCatchUp() {
	if len(t.evicted) > cap(t.evicted)/2 {
		time.Sleep(time.Millisecond)
	}
}

// queue holds inodes, the least recently looked up first.
type queue struct {
	inodes list.List
	bytes  int64
}

func (q *queue) touch(n *inode) {
	if n.place == nil {
		n.place = q.inodes.PushBack(n)
		q.bytes += n.footprint()
	} else {
		q.inodes.MoveToBack(n.place)
	}
}

func (q *queue) remove(n *inode) {
	if n.place != nil {
		q.inodes.Remove(n.place)
		q.bytes -= n.footprint()
		n.place = nil
	}
}
