package view_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

// withNote adds an attribute of so many bytes to a node's metadata.
func withNote(document []byte, size int) []byte {
	return fmt.Appendf(bytes.TrimSuffix(bytes.Clone(document), []byte("}")), `,"attributes":{"note":"%s"}}`, strings.Repeat("x", size))
}

func smallView(m *storetest.Memory) *view.View {
	engine := zarrcore.NewEngine(zarrcore.Options{Memory: 8 << 20, TTL: func(bool) time.Duration { return 0 }})
	return view.New(tree.New(m, engine), engine, view.Options{})
}

// crowdOut holds more layouts of a group than there is memory for.
func crowdOut(t *testing.T, v *view.View) {
	t.Helper()
	for step := range 40 {
		entry := lookup(t, v, fmt.Sprintf("data@y=::%d.nc", step+1))
		t.Cleanup(func() { entry.File.Size() })
	}
}

func TestAnEvictedLayoutComesBackAsItWasAfterAnAppend(t *testing.T) {
	m, a := storetest.NewMemory(), zarrtest.Array{Shape: []int64{4, 6}, Chunk: []int64{2, 3}, Dimensions: []string{"y", "x"}}
	m.Put("zarr.json", withNote(zarrtest.Group(), 1<<20))
	a.Write(m.Put, "a")
	v := smallView(m)
	held, want := lookup(t, v, "data.nc").File, read(t, v, "data.nc")
	crowdOut(t, v)
	a.Shape[0] = 8
	a.Write(m.Put, "a")
	a.Write(m.Put, "b")
	if bytes.Equal(read(t, v, "data.nc"), want) {
		t.Fatal("the append is not seen")
	}
	got := make([]byte, len(want))
	if _, err := held.ReadAt(t.Context(), got, 0); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the open file differs: %v", err)
	}
}

func TestAnEvictedLayoutIsStaleIfItsStringsHaveChanged(t *testing.T) {
	m := storetest.NewMemory()
	m.Put("zarr.json", withNote(zarrtest.Group(), 1<<20))
	sample.Write(m.Put, "a")
	m.Put("words/zarr.json", []byte(strings1D))
	m.Put("words/c/0", []byte("\x03\x00\x00\x00\x01\x00\x00\x00a\x02\x00\x00\x00bc\x00\x00\x00\x00"))
	v := smallView(m)
	held := lookup(t, v, "data.nc").File
	crowdOut(t, v)
	m.Put("words/c/0", []byte("\x03\x00\x00\x00\x02\x00\x00\x00ab\x01\x00\x00\x00c\x00\x00\x00\x00"))
	// A layout that was still held would serve its header.
	if _, err := held.ReadAt(t.Context(), make([]byte, 4), 0); !errors.Is(err, zarrcore.ErrStale) {
		t.Errorf("got %v", err)
	}
}

func TestAGroupFileIsRefusedIfItsAttributesPassTheBudget(t *testing.T) {
	m := storetest.NewMemory()
	m.Put("zarr.json", zarrtest.Group())
	large := withNote(sample.Metadata(), 4<<20)
	for i := range 7 {
		m.Put(fmt.Sprintf("a%d/zarr.json", i), large)
	}
	v := smallView(m)
	if _, err := v.Lookup(t.Context(), "data.nc"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "--memory") {
		t.Errorf("got %v", err)
	}
	if names := list(t, v, ""); strings.Contains(names, "data.nc") {
		t.Errorf("the group lists %s", names)
	}
	lookup(t, v, "a0/data.nc")
}
