//go:build linux

package faults

import (
	"fmt"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestChunksNearTheBudgetAreReadInBands(t *testing.T) {
	t.Parallel()
	const planes = 12
	f := newFolder(t)
	f.array("a", []int{planes, kib, 2 * kib}, []int{planes, kib, kib}, gzipped)
	f.putMany("a/c/0/0/%d", 2, deflate(t, sevens(planes*mib)))
	f.age()
	m := harness.Mount(t, "--memory=16MiB", f.path("a"))
	got := cat(t, m.Path("data.raw")).finishUnless(func() string {
		if decodes := m.Stats(t)["chunks_decoded"]; decodes > 4*planes {
			return fmt.Sprintf("two chunks of %d planes were decoded %d times", planes, decodes)
		}
		return ""
	})
	harness.WantBytes(t, "data.raw", got, sevens(2*planes*mib))
}

func TestAChunkThatIsReadAgainStaysCached(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.array("a", []int{200, mib}, []int{1, mib}, gzipped)
	f.putMany("a/c/%d/0", 200, deflate(t, sevens(mib)))
	f.age()
	m := harness.Mount(t, "--memory=1GiB", f.path("a"))
	harness.WantBytes(t, "other chunks", m.Read(t, "data@100:116.raw"), sevens(16*mib))
	before := m.Stats(t)["chunks_decoded"]
	for step := 1; step <= 20; step++ {
		harness.WantBytes(t, "a selection", m.Read(t, fmt.Sprintf("data@5:6:%d.raw", step)), sevens(mib))
	}
	if decodes := m.Stats(t)["chunks_decoded"] - before; decodes > 4 {
		t.Errorf("20 reads of one chunk took %d decodes", decodes)
	}
}
