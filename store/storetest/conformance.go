package storetest

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zarrfs/zarrfs/store"
)

// Subject is an empty store under test, with a way to write behind its back.
type Subject struct {
	Store      store.Store
	Put        func(key string, data []byte)
	CannotList bool
	// ZarrOnly says that the store can hold nothing but the documents and chunks of Zarr version 3.
	ZarrOnly bool
}

// Noise returns bytes that follow from the seed and do not compress.
func Noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// Want fails the test unless a request gives these bytes.
func Want(t testing.TB, s store.Store, key string, request store.Request, want []byte) store.Info {
	t.Helper()
	got, info, err := s.Get(t.Context(), key, request)
	if err != nil {
		t.Errorf("Get(%q, %d, %d): %v", key, request.Offset, request.Length, err)
	} else if !bytes.Equal(got, want) {
		t.Errorf("Get(%q, %d, %d) gave %d bytes that are not the %d stored", key, request.Offset, request.Length, len(got), len(want))
	}
	return info
}

// WantFailure fails the test unless reading a key gives an error that holds these words, and that
// cannot be taken for an absent key.
func WantFailure(t testing.TB, s store.Store, key string, words ...string) error {
	t.Helper()
	_, _, err := s.Get(t.Context(), key, store.Request{})
	if err == nil || errors.Is(err, store.ErrNotFound) {
		t.Fatalf("Get(%q) gave %v, want a failure", key, err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("Get(%q): %q does not say %q", key, err, word)
		}
	}
	return err
}

// Names returns a folder's sorted listing, with a slash after each subfolder.
func Names(t testing.TB, s store.Store, folder string) []string {
	t.Helper()
	var names []string
	for entry, err := range s.List(t.Context(), folder) {
		if err != nil {
			t.Fatalf("List(%q): %v", folder, err)
		}
		if entry.Folder {
			entry.Name += "/"
		}
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	return names
}

const (
	objectKey   = "g/array/c/0/0"
	objectSize  = 300_000
	awkwardName = "a b+c%20d#e?f=g&é温.0"
)

// key returns the key of an object that the suite names freely. Where that cannot be, the object is
// the only chunk of an array of that name.
func (s Subject) key(name string) string {
	if s.ZarrOnly {
		return name + "/c"
	}
	return name
}

// Conformance checks the contract of store.Store.
func Conformance(t *testing.T, subject Subject) {
	object := Noise(1, objectSize)
	for key, data := range map[string][]byte{
		"zarr.json": []byte("{}"), objectKey: object, subject.key("g/.zattrs"): []byte("{ }"),
		subject.key("g/empty"): {}, subject.key("g/array.b"): {1}, subject.key("g/" + awkwardName): {2},
	} {
		subject.Put(key, data)
	}
	s := subject.Store
	t.Run("ranges", func(t *testing.T) { checkRanges(t, s, object) })
	t.Run("small objects", func(t *testing.T) { checkSmallObjects(t, subject) })
	t.Run("limit and buffer", func(t *testing.T) { checkBuffers(t, s, object) })
	t.Run("absence", func(t *testing.T) { checkAbsence(t, subject) })
	t.Run("listing", func(t *testing.T) { checkListing(t, subject) })
	t.Run("versions", func(t *testing.T) { checkVersions(t, subject) })
}

func checkRanges(t *testing.T, s store.Store, object []byte) {
	const n = objectSize
	var readers sync.WaitGroup
	for _, c := range []struct{ offset, length, from, to int64 }{
		{0, 0, 0, n}, {0, 1, 0, 1}, {0, n, 0, n}, {0, n + 1, 0, n}, {7, 0, 7, n}, {70_000, 200_000, 70_000, 270_000},
		{n - 1, 5, n - 1, n}, {n, 0, n, n}, {n + 9, 3, n, n}, {5, 1<<63 - 1, 5, n},
		{-1, 0, n - 1, n}, {-68, 0, n - 68, n}, {-68, 4, n - 68, n - 64}, {-n, 0, 0, n}, {-n - 1, 0, 0, n},
	} {
		readers.Go(func() {
			info := Want(t, s, objectKey, store.Request{Offset: c.offset, Length: c.length}, object[c.from:c.to])
			if info.Size != n || info.Version == "" {
				t.Errorf("Get(%d, %d) describes the object as %+v", c.offset, c.length, info)
			}
		})
	}
	readers.Wait()
}

func checkSmallObjects(t *testing.T, subject Subject) {
	s := subject.Store
	Want(t, s, subject.key("g/"+awkwardName), store.Request{}, []byte{2})
	for _, offset := range []int64{0, 3, -3} {
		if info := Want(t, s, subject.key("g/empty"), store.Request{Offset: offset}, nil); info.Size != 0 || info.Version == "" {
			t.Errorf("the empty object is described as %+v", info)
		}
	}
}

func checkBuffers(t *testing.T, s store.Store, object []byte) {
	var lent []byte
	request := store.Request{Limit: objectSize - 1, Allocate: func(n int) []byte {
		lent = bytes.Repeat([]byte{0xee}, n)
		return lent
	}}
	if _, _, err := s.Get(t.Context(), objectKey, request); !errors.Is(err, store.ErrTooLarge) || lent != nil {
		t.Errorf("past the limit: error %v, after allocating %d bytes", err, len(lent))
	}
	request.Offset = 1
	Want(t, s, objectKey, request, object[1:])
	clear(lent)
	Want(t, s, objectKey, store.Request{}, object)
}

func checkAbsence(t *testing.T, subject Subject) {
	s := subject.Store
	for _, key := range []string{"absent", "g/array/c/0/1", "g/array/c/9/9", subject.key("g/empty") + "/zarr.json"} {
		for _, offset := range []int64{0, -4} {
			if _, _, err := s.Get(t.Context(), key, store.Request{Offset: offset}); !errors.Is(err, store.ErrNotFound) {
				t.Errorf("Get(%q, %d): %v, want ErrNotFound", key, offset, err)
			}
		}
		if _, err := s.Stat(t.Context(), key); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("Stat(%q): %v, want ErrNotFound", key, err)
		}
	}
	for _, key := range []string{"../outside", "g/../zarr.json", `g\..\zarr.json`} {
		_ = WantFailure(t, s, key, "outside the store")
	}
}

func checkListing(t *testing.T, subject Subject) {
	if subject.CannotList {
		var last error
		for _, last = range subject.Store.List(t.Context(), "") {
			break
		}
		if !errors.Is(last, store.ErrCannotList) {
			t.Errorf("List: %v, want ErrCannotList", last)
		}
		return
	}
	mark := ""
	if subject.ZarrOnly {
		mark = "/"
	}
	for folder, want := range map[string][]string{
		"":          {"g/", "zarr.json"},
		"g":         {".zattrs" + mark, awkwardName + mark, "array.b" + mark, "array/", "empty" + mark},
		"g/array/c": {"0/"},
		"g/arr":     nil,
		"absent/x":  nil,
	} {
		if got := Names(t, subject.Store, folder); !slices.Equal(got, want) {
			t.Errorf("List(%q) = %q, want %q", folder, got, want)
		}
	}
	for range subject.Store.List(t.Context(), "g") {
		break // the runtime panics if the listing goes on
	}
}

func checkVersions(t *testing.T, subject Subject) {
	key := subject.key("changing")
	s := subject.Store
	for round, size := range []int{1000, 1000, 1001} {
		data := Noise(byte(round), size)
		before, _ := s.Stat(t.Context(), key)
		subject.Put(key, data)
		now := Want(t, s, key, store.Request{}, data)
		if described, err := s.Stat(t.Context(), key); err != nil || described.Version != now.Version || described.Size != int64(size) {
			t.Errorf("Stat gave %+v, %v; Get gave %+v", described, err, now)
		}
		Want(t, s, key, store.Request{Offset: -10, IfVersion: now.Version}, data[size-10:])
		if round == 0 || before.Weak && before.Size == now.Size {
			continue
		}
		if _, _, err := s.Get(t.Context(), key, store.Request{Offset: 10, Length: 10, IfVersion: before.Version}); !errors.Is(err, store.ErrChanged) {
			t.Errorf("Get at the old version: %v, want ErrChanged", err)
		}
	}
}
