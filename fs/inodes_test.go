package fs

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/zarrfs/zarrfs/view"
)

func TestALayoutNeverGetsTheNumberOfAnotherThatMayBeOpen(t *testing.T) {
	table := newInodeTable(1<<20, 1<<20)
	look := func(generation uint64) *inode {
		return table.remember(table.get(fuse.FUSE_ROOT_ID), "data.nc", view.Entry{File: &view.File{}, Generation: generation})
	}
	held, second := look(1), look(2)
	if look(2) != second || second.number == held.number || table.numberOf("data.nc") != second.number {
		t.Fatalf("the numbers are %x and %x", held.number, second.number)
	}
	table.forget(second.id, 2)
	again := look(2)
	if again.number == held.number {
		t.Error("once the kernel has forgotten the new layout, it comes back with the old one's number")
	}
	table.forget(again.id, 1)
	if table.forget(held.id, 1); look(2).number != held.number || len(table.outdated) > 0 {
		t.Error("a path does not return to its usual number")
	}
}

func TestTheOldestFilesAreEvictedAndNoDirectoryForThem(t *testing.T) {
	table := newInodeTable(10*inodeBytes, 10*inodeBytes)
	folder := table.remember(table.get(fuse.FUSE_ROOT_ID), "d", view.Entry{})
	for i := range 20 {
		table.remember(folder, fmt.Sprint("d/", i), view.Entry{File: &view.File{}})
	}
	for i := range 11 {
		if got, want := <-table.evicted, (directoryEntry{folder.id, fmt.Sprint(i)}); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	if len(table.evicted) > 0 {
		t.Errorf("%v went too", <-table.evicted)
	}
}

func TestPagesAreDroppedWhenTheMtimeHasMovedOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, before, fills := &inode{}, time.Now(), 0
		keeps := func(modified time.Time) bool { return n.keepsPages(modified, func() { fills++ }) }
		if first, second := keeps(before), keeps(before); !first || !second {
			t.Error("pages were dropped while nothing changed")
		}
		after := before.Add(time.Second)
		if first, second := keeps(after), keeps(after); first || second {
			t.Error("a reader may see the old pages")
		}
		if time.Sleep(time.Second); !keeps(after) || fills != 1 {
			t.Errorf("the new pages are not kept, or were filled %d times", fills)
		}
	})
}
