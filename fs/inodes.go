package fs

import (
	"container/list"
	"crypto/sha256"
	"encoding/binary"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/zarrfs/zarrfs/view"
)

// inodeBytes is about what an inode takes besides its path and its file.
const inodeBytes = 400

// inode is a file or directory that the kernel knows.
type inode struct {
	id         uint64
	number     uint64 // st_ino
	path       string
	file       *view.File // nil for a directory
	generation uint64

	// Guarded by the table's mutex.
	parent  *inode
	lookups uint64
	place   *list.Element // nil once evicted

	opening sync.Mutex
	pages   time.Time // the file's mtime when the kernel's pages began to be filled
	dropped time.Time
}

// keepsPages reports whether the kernel may keep its pages for a reader who has found the file to have this mtime.
// For the first reader it calls fill, and no later one can have the pages dropped before that has returned.
func (n *inode) keepsPages(modified time.Time, fill func()) bool {
	// The kernel drops the pages only after our answer, and another reader may get in before that.
	const droppingTime = 100 * time.Millisecond
	n.opening.Lock()
	defer n.opening.Unlock()
	if n.pages.IsZero() {
		n.pages = modified
		fill()
	} else if modified.After(n.pages) {
		n.pages, n.dropped = modified, time.Now()
	}
	return time.Since(n.dropped) > droppingTime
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

	// The kernel forgets inodes only when it is short of memory itself, so past these budgets it is told to.
	// Directories have their own, so that a walk over many files evicts nobody's working directory.
	fileBudget, directoryBudget int64
	started                     time.Time

	mutex              sync.RWMutex
	byID               map[uint64]*inode
	byPath             map[string]*inode   // the latest
	outdated           map[string][]*inode // earlier ones that the kernel still knows
	files, directories queue
	lastID             uint64
}

func newInodeTable(fileBudget, directoryBudget int64) *inodeTable {
	root := &inode{id: fuse.FUSE_ROOT_ID, number: inodeNumber("", 0), lookups: 1}
	return &inodeTable{
		evicted:    make(chan directoryEntry, 1024),
		fileBudget: fileBudget, directoryBudget: directoryBudget, started: time.Now(),
		byID: map[uint64]*inode{root.id: root}, byPath: map[string]*inode{}, outdated: map[string][]*inode{},
		lastID: root.id,
	}
}

// inodeNumber is the nth st_ino for a path. The first is the same on every mount, and none is 0.
func inodeNumber(path string, n uint64) uint64 {
	sum := sha256.Sum256([]byte(path))
	return (binary.LittleEndian.Uint64(sum[:])+n<<2)>>1 | 1
}

// numberFor chooses the st_ino of a path's new inode. Libraries such as HDF5 take two files with one number for the same, so a
// new layout never gets that of another which may still be open.
func (t *inodeTable) numberFor(path string, entry view.Entry) uint64 {
	others := t.outdated[path]
	if i := slices.IndexFunc(others, func(n *inode) bool { return n.hasLayoutOf(entry) }); i >= 0 {
		return others[i].number
	}
	for n := uint64(0); ; n++ {
		number := inodeNumber(path, n)
		if !slices.ContainsFunc(others, func(n *inode) bool { return n.number == number }) {
			return number
		}
	}
}

// numberOf is the st_ino that a path has now.
func (t *inodeTable) numberOf(path string) uint64 {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	if n := t.byPath[path]; n != nil {
		return n.number
	}
	return inodeNumber(path, 0)
}

// isSnapshot reports whether every lookup of an entry has content of its own.
func isSnapshot(entry view.Entry) bool { return entry.File != nil && entry.File.Volatile() }

func (n *inode) hasLayoutOf(entry view.Entry) bool {
	return (n.file == nil) == (entry.File == nil) && n.generation == entry.Generation
}

// stands reports whether the inode can go on serving what a new lookup found. If not, its open
// descriptors keep it, and with it their size and layout.
func (n *inode) stands(entry view.Entry) bool {
	return n.hasLayoutOf(entry) && (n.file == nil || entry.File.Continues(n.file))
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
		if n != nil {
			t.outdated[path] = append(t.outdated[path], n)
		}
		t.lastID++
		n = &inode{id: t.lastID, number: t.numberFor(path, entry), path: path, file: entry.File, generation: entry.Generation}
		t.byID[n.id], t.byPath[path] = n, n
	}
	n.parent = parent
	n.lookups++
	// Evicting a directory evicts all below it, so it counts as used after them.
	for used := n; used.parent != nil && used.lookups > 0; used = used.parent {
		t.queueOf(used).touch(used)
	}
	t.trim(&t.files, t.fileBudget)
	t.trim(&t.directories, t.directoryBudget)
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
	} else if t.outdated[n.path] = slices.DeleteFunc(t.outdated[n.path], func(other *inode) bool { return other == n }); len(t.outdated[n.path]) == 0 {
		delete(t.outdated, n.path)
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
