//go:build linux

package faults

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// bounded is a mount whose memory is watched. It is never built with the race detector, which takes memory of its own.
type bounded struct {
	*harness.Mounted
	t         *testing.T
	memoryMiB int
}

func mountWithin(t *testing.T, memoryMiB int, source string) bounded {
	t.Helper()
	return bounded{harness.Mount(t, fmt.Sprintf("--memory=%dMiB", memoryMiB), source), t, memoryMiB}
}

// run gives the output of a script, whose $1 is the mountpoint, unless the daemon passes its promise.
func (b bounded) run(script string, args ...string) string {
	b.t.Helper()
	peak := 0
	defer func() { b.t.Logf("the peak was %d MiB", peak/kib) }()
	return string(start(b.t, script, append([]string{b.Dir}, args...)...).finishUnless(func() string {
		_, status, _ := strings.Cut(string(harness.ReadFile(b.t, fmt.Sprintf("/proc/%d/status", b.PID))), "VmHWM:")
		if _, err := fmt.Sscan(status, &peak); err != nil || peak > (b.memoryMiB+128)*kib {
			return fmt.Sprintf("the daemon holds %d MiB under --memory %dMiB (%v)", peak/kib, b.memoryMiB, err)
		}
		return ""
	}))
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in %.500q", word, text)
		}
	}
}

// framed is count equal strings as the codec vlen-bytes stores them.
func framed(count int, value []byte) []byte {
	item := append(binary.LittleEndian.AppendUint32(nil, uint32(len(value))), value...)
	return append(binary.LittleEndian.AppendUint32(nil, uint32(count)), bytes.Repeat(item, count)...)
}

func TestListingLongStringsStaysWithinMemory(t *testing.T) {
	t.Parallel()
	// The long strings come after many short ones, so their length cannot be foreseen.
	const chunks, shortChunks = 100, 41
	f := newFolder(t)
	f.array("a", []int{100 * chunks}, []int{100}, object{"data_type": "bytes", "codecs": []any{"vlen-bytes"}, "fill_value": []any{}})
	long := framed(100, sevens(40_000))
	f.putMany("a/c/%d", chunks, long)
	for i := range shortChunks {
		f.put(fmt.Sprint("a/c/", i), framed(100, sevens(1)))
	}
	m := mountWithin(t, 32, f.path("a"))
	harness.WantBytes(t, "one chunk", m.Read(t, "c", "99"), long)
	wantWords(t, m.run(`ls -l "$1"`), "zarr.json", "data.jsonl", "data.nc")
	// Seven is BwcH in base64.
	wantWords(t, m.run(`cut -c1-9 "$1/data@4000:4300.jsonl" | uniq -c`), `100 "Bw=="`, `200 "BwcHBwcH`)
}

func TestListingLargeAttributesStaysWithinMemory(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	times := make([]int, 250_000)
	for i := range times {
		times[i] = i
	}
	f.group("s")
	f.array("model", []int{4}, []int{4}, object{"fill_value": 7, "attributes": object{"times": times}})
	f.putMany("s/a%d/zarr.json", 120, harness.ReadFile(t, f.path("model/zarr.json")))
	m := mountWithin(t, 32, f.path("s"))
	harness.WantBytes(t, "one array", m.Read(t, "a0", "data.raw"), sevens(4))
	wantWords(t, m.run(`ls -l "$1" "$1"/a?; tail -c 50 "$1/a7/zarr.json"`), "a119", "data.nc", "249998, 249999]")
}

func TestLargeConsolidatedMetadataStaysWithinMemory(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	text := []byte(`{"zarr_consolidated_format": 1, "metadata": {".zgroup": {"zarr_format": 2}`)
	for group := range 300 {
		text = fmt.Appendf(text, `, "g%d/.zgroup": {"zarr_format": 2}`, group)
		for array := range 500 {
			text = fmt.Appendf(text, `, "g%d/a%d/.zarray": {"zarr_format": 2, "shape": [4, 4], "chunks": [2, 2], "dtype": "|u1", "fill_value": 7},
				"g%[1]d/a%[2]d/.zattrs": {"_ARRAY_DIMENSIONS": ["y", "x"], "long_name": "array %[2]d of group %[1]d"}`, group, array)
		}
	}
	f.put("s/.zmetadata", append(text, "}}"...))
	f.putJSON("s/.zgroup", object{"zarr_format": 2})
	f.age()
	m := mountWithin(t, 32, f.serve(nil).url+"/s")
	harness.WantBytes(t, "one array", m.Read(t, "g9", "a9", "data.raw"), sevens(16))
	wantWords(t, m.run(`ls "$1"`), "g0", "g299")
}

func TestALargeReferenceFileAndChunksTogetherStayWithinMemory(t *testing.T) {
	t.Parallel()
	const references = 2_500_000
	f := newFolder(t)
	f.put("chunk", deflate(t, sevens(mib)))
	text := fmt.Appendf(nil, `{".zarray": {"zarr_format": 2, "shape": [%d, %d], "chunks": [1, %[2]d], "dtype": "|u1", "compressor": {"id": "gzip"}}`, references, mib)
	for i := range references {
		text = append(strconv.AppendInt(append(text, `,"`...), int64(i), 10), `.0":["chunk"]`...)
	}
	f.put("refs.json", append(text, '}'))
	f.age()
	// One value of each chunk is read, so that the chunks stay cached.
	wantWords(t, mountWithin(t, 256, f.path("refs.json")).run(`wc -c < "$1/data@:300,5.csv"; wc -l < "$1/data@300:600,5.csv"`), "600", "300")
}

func TestManyCSVReadersStayWithinMemory(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	const value = "1234567890123456789"
	f.array("a", []int{96, 330, 500}, []int{1, 330, 500}, object{"data_type": "uint64", "fill_value": json.Number(value)})
	f.put("line.csv", []byte(strings.Repeat(value+",", 499)+value+"\n"))
	mountWithin(t, 8, f.path("a")).run(`seq 0 95 | xargs -P96 -IN cmp -n 10000 "$1/data@N.csv" "$2"`, f.path("line.csv"))
}

func TestManyOpenSelectionsStayWithinMemory(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.group("s")
	f.array("model", []int{10_000, 72, 144}, []int{1, 72, 144},
		object{"dimension_names": []string{"time", "lat", "lon"}, "attributes": object{"long_name": strings.Repeat("x", 1000)}})
	f.putMany("s/v%d/zarr.json", 273, harness.ReadFile(t, f.path("model/zarr.json")))
	f.age()
	// The files are read only once all are open, when the first of them have long been evicted.
	got := mountWithin(t, 8, f.path("s")).run(`for i in {0..299}; do exec {file}< "$1/data@time=$i.nc"; files+=($file); done
		for file in "${files[@]::20}"; do head -c4 <&$file; done`)
	harness.WantBytes(t, "the signatures", []byte(got), []byte(strings.Repeat("\x89HDF", 20)))
}

func TestReadersOfLargeElementsStayWithinMemory(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.putJSON("a/.zarray", zarray([]int{32}, []int{1}, object{"dtype": fmt.Sprint("|S", 16*mib), "fill_value": nil}))
	mountWithin(t, 32, f.path("a")).run(`seq 0 31 | xargs -P32 -IN cmp -n 2000000 "$1/data@N.raw" /dev/zero`)
}

func TestEncodedRepliesStayWithinMemory(t *testing.T) {
	t.Parallel()
	const chunks, edge = 80, 8 * mib
	f := newFolder(t)
	f.array("a", []int{chunks * edge}, []int{edge})
	f.age()
	encoded := deflate(t, sevens(edge))
	s := f.serve(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("ETag", `"1"`)
		_, _ = w.Write(encoded) // The client may have left.
		return true
	})
	wantWords(t, mountWithin(t, 384, s.url+"/a").run(`cat "$1/data.raw" | wc -c`), strconv.Itoa(chunks*edge))
}

func TestTheDefaultMemoryFitsAnAddressSpaceLimit(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.array("a", []int{1024, 1, 128 * 64 * kib}, []int{128, 1, 64 * kib}, gzipped) // A layer of chunks takes 1 GiB.
	f.putMany("a/c/0/0/%d", 128, deflate(t, sevens(8*mib)))
	f.put("limited", fmt.Appendf(nil, "#!/bin/sh\nulimit -v %d && exec '%s' \"$@\"\n", 2048*kib, harness.Binary(t)))
	must(t, os.Chmod(f.path("limited"), 0o755))
	m := harness.MountWith(t, f.path("limited"), nil, f.path("a"))
	wantWords(t, string(start(t, `head -c 16M "$1" | tr -dc '\7' | wc -c`, m.Path("data.raw")).output()), strconv.Itoa(16*mib))
}
