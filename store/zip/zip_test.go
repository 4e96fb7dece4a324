package zip_test

import (
	stdzip "archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/store/zip"
)

type file struct {
	name string
	data []byte
}

func pack(t testing.TB, method uint16, files ...file) []byte {
	var archive bytes.Buffer
	writer := stdzip.NewWriter(&archive)
	for _, f := range files {
		header := &stdzip.FileHeader{Name: f.name, Method: method}
		switch f.name {
		case "link":
			header.SetMode(fs.ModeSymlink)
		case "aligned":
			header.Extra = make([]byte, 400)
		}
		member, err := writer.CreateHeader(header)
		if err == nil {
			_, err = member.Write(f.data)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func open(t testing.TB, archive []byte) (store.Store, *storetest.Memory) {
	holder := storetest.NewMemory()
	holder.IsRemote = true
	holder.Put("a.zip", archive)
	s, err := zip.Open(t.Context(), holder, "a.zip", options())
	if err != nil {
		t.Fatal(err)
	}
	return s, holder
}

// Every Put appends a member, as zarr-python does, and replaces the archive under the open store.
func TestConformance(t *testing.T) {
	for name, method := range map[string]uint16{"stored": stdzip.Store, "deflated": stdzip.Deflate} {
		t.Run(name, func(t *testing.T) {
			s, holder := open(t, pack(t, method))
			var files []file
			storetest.Conformance(t, storetest.Subject{Store: s, Put: func(key string, data []byte) {
				files = append(files, file{key, data})
				holder.Put("a.zip", pack(t, method, files...))
			}})
		})
	}
}

func TestNamesAsArchiversWriteThem(t *testing.T) {
	var files []file
	for _, name := range []string{
		"top/", "top/hollow/", `top\windows\0`, "./top/dotted", "/top/rooted", "top/caf\x82", "top/both", "top/both/0",
		"../outside", "__MACOSX/top/._dotted", "top/.DS_Store", "top/._rooted",
	} {
		files = append(files, file{name: name})
	}
	s, _ := open(t, pack(t, stdzip.Store, files...))
	for folder, want := range map[string][]string{
		"": {"top/"}, "top": {"both/", "café", "dotted", "hollow/", "rooted", "windows/"}, "top/hollow": nil, "top/windows": {"0"},
	} {
		if got := storetest.Names(t, s, folder); !slices.Equal(got, want) {
			t.Errorf("List(%q) = %q, want %q", folder, got, want)
		}
	}
}

func TestManyMembersBehindAPreamble(t *testing.T) {
	files := make([]file, 70_000) // which takes ZIP64
	for i := range files {
		files[i] = file{fmt.Sprint("c/", i), fmt.Append(nil, i)}
	}
	s, holder := open(t, append([]byte("#!/bin/sh\n"), pack(t, stdzip.Store, files...)...))
	storetest.Want(t, s, "c/69999", store.Request{}, []byte("69999"))
	if requests := holder.Counters.Requests.Load(); requests != 3 {
		t.Errorf("%d requests, want one each for the end, the directory and the member", requests)
	}
	if listed := len(storetest.Names(t, s, "c")); listed != len(files) {
		t.Errorf("listed %d members", listed)
	}
}

func TestAWholeMemberIsOneRequest(t *testing.T) {
	chunk := storetest.Noise(1, 1<<20)
	for _, method := range []uint16{stdzip.Store, stdzip.Deflate} {
		s, holder := open(t, pack(t, method, file{"zarr.json", []byte("{}")}, file{"c/0", chunk}, file{"aligned", chunk}))
		storetest.Want(t, s, "zarr.json", store.Request{}, []byte("{}"))
		storetest.Want(t, s, "c/0", store.Request{}, chunk)
		if requests := holder.Counters.Requests.Load(); requests != 3 {
			t.Errorf("%d requests for the directory and two members", requests)
		}
		storetest.Want(t, s, "aligned", store.Request{}, chunk)
	}
}

func TestZip64Fields(t *testing.T) {
	le := binary.LittleEndian
	archive := pack(t, stdzip.Store, file{"first", []byte("1")}, file{"x", []byte("wide")})
	record, end := bytes.LastIndex(archive, []byte("PK\x01\x02")), len(archive)-22
	field := []byte{1, 0, 24, 0}
	for _, at := range []int{24, 20, 42} {
		field = le.AppendUint64(field, uint64(le.Uint32(archive[record+at:])))
		le.PutUint32(archive[record+at:], 0xffffffff)
	}
	le.PutUint16(archive[record+30:], uint16(len(field)))
	le.PutUint32(archive[end+12:], le.Uint32(archive[end+12:])+uint32(len(field)))
	s, _ := open(t, slices.Insert(archive, end, field...))
	storetest.Want(t, s, "x", store.Request{}, []byte("wide"))
}

func TestRangesOfADeflatedMember(t *testing.T) {
	shard := storetest.Noise(1, 12<<20)
	for i := range shard[:8<<20] {
		shard[i] &= 3 // so that there are coded blocks as well as stored ones
	}
	archive := pack(t, stdzip.Deflate, file{"shard", shard})
	s, holder := open(t, archive)
	storetest.Want(t, s, "shard", store.Request{Offset: -100}, shard[len(shard)-100:])
	holder.Counters.Bytes.Store(0)
	const step, length = 300_001, 2000
	for offset := len(shard) - length; offset >= 0; offset -= step {
		storetest.Want(t, s, "shard", store.Request{Offset: int64(offset), Length: length}, shard[offset:offset+length])
	}
	if fetched := holder.Counters.Bytes.Load(); fetched > 2*int64(len(archive)) {
		t.Errorf("the ranges fetched %d bytes of an archive of %d", fetched, len(archive))
	}
	storetest.Want(t, s, "shard", store.Request{Offset: 1}, shard[1:])
	storetest.Want(t, s, "shard", store.Request{}, shard)
}

func TestDamageIsAnError(t *testing.T) {
	for _, method := range []uint16{stdzip.Store, stdzip.Deflate} {
		archive := pack(t, method, file{"x", storetest.Noise(1, 1<<20)})
		archive[1000] ^= 1
		s, _ := open(t, archive)
		_ = storetest.WantFailure(t, s, "x", "damaged")
		if _, _, err := s.Get(t.Context(), "x", store.Request{Offset: 900, Length: 200}); method == stdzip.Deflate && err == nil {
			t.Error("a range of a damaged deflated member was served")
		}
	}
}

func TestRefusals(t *testing.T) {
	for cause, change := range map[string]struct {
		at    int
		value byte
	}{"encrypted": {8, 1}, "method 14": {10, 14}, "sizes do not agree": {24, 9}, "not where": {42, 3}} {
		archive := pack(t, stdzip.Store, file{"x", []byte("data")})
		archive[bytes.Index(archive, []byte("PK\x01\x02"))+change.at] = change.value
		s, _ := open(t, archive)
		_ = storetest.WantFailure(t, s, "x", cause)
	}
	archive := pack(t, stdzip.Store, file{"link", []byte("x")})
	s, holder := open(t, archive)
	_ = storetest.WantFailure(t, s, "link", "symbolic link")
	holder.Delete("a.zip")
	_ = storetest.WantFailure(t, s, "absent")
	holder.Put("a.zip", archive[:len(archive)-5])
	if _, err := zip.Open(t.Context(), holder, "a.zip", options()); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a truncated archive: %v", err)
	}
}

func TestReplacementUnderAWeakVersion(t *testing.T) {
	holder := storetest.NewMemory()
	holder.IsWeak = true
	holder.Put("a.zip", pack(t, stdzip.Store, file{"x", []byte("one")}, file{"y", []byte("two")}))
	s, err := zip.Open(t.Context(), holder, "a.zip", options())
	if err != nil {
		t.Fatal(err)
	}
	holder.Put("a.zip", pack(t, stdzip.Store, file{"y", []byte("TWO")}, file{"x", []byte("ONE")}))
	storetest.Want(t, s, "x", store.Request{}, []byte("ONE"))
}

func FuzzArchive(f *testing.F) {
	for _, method := range []uint16{stdzip.Store, stdzip.Deflate} {
		f.Add(pack(f, method, file{"x", bytes.Repeat([]byte("ab"), 40)}, file{"d/y", nil}))
	}
	f.Fuzz(func(t *testing.T, archive []byte) {
		holder := storetest.NewMemory()
		holder.Put("a.zip", archive)
		s, err := zip.Open(t.Context(), holder, "a.zip", options())
		if err != nil {
			return
		}
		for _, name := range storetest.Names(t, s, "") {
			for _, request := range []store.Request{{}, {Offset: -3}} {
				data, info, err := s.Get(t.Context(), name, request)
				if _, length := request.Clip(info.Size); err == nil && int64(len(data)) != length {
					t.Errorf("%q: %d bytes, want %d", name, len(data), length)
				}
			}
		}
	})
}

func options() zip.Options {
	return zip.Options{Inflater: zip.NewInflater(cache.NewMemo(32<<20), allowance.New(0, 0))}
}
