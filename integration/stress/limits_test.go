//go:build linux

package stress

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

const plainCodec = `{"name": "bytes", "configuration": {"endian": "little"}}`

func arrayDocument(dataType, fill, shape, chunks, codecs string) string {
	return fmt.Sprintf(`{"zarr_format": 3, "node_type": "array", "data_type": %q, "fill_value": %s, "shape": [%s],
		"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [%s]}},
		"chunk_key_encoding": {"name": "default"}, "codecs": [%s]}`, dataType, fill, shape, chunks, codecs)
}

func bytesArray(shape, chunks, codecs string) string {
	return arrayDocument("uint8", "0", shape, chunks, codecs)
}

// nestedShards is a codec with one-element sub-chunks.
func nestedShards(depth int) string {
	if depth == 0 {
		return plainCodec
	}
	return fmt.Sprintf(`{"name": "sharding_indexed", "configuration": {"chunk_shape": [1], "codecs": [%s], "index_codecs": [%s]}}`,
		nestedShards(depth-1), plainCodec)
}

func TestLimitsAreRefusedBeforeMemoryIsTaken(t *testing.T) {
	ones := strings.Repeat("1,", 32) + "1"
	const huge, fiveGiB = "4000000000,4000000000", "5368709120"
	for name, c := range map[string]struct {
		document string
		grown    string // a file that is made, or extended, with a hole
		size     int64
		source   string
		path     string
		limit    string // a regular expression
	}{
		"rank":        {document: bytesArray(ones, ones, plainCodec), limit: "32"},
		"file size":   {document: bytesArray(huge, "1,1", plainCodec), limit: `2\^63`},
		"chunk":       {document: bytesArray(fiveGiB, fiveGiB, plainCodec+`, {"name": "zstd"}`), grown: "c/0", size: 100, limit: "4 GiB"},
		"shard index": {document: bytesArray("100000000", "100000000", nestedShards(1)), grown: "c/0", size: 2 << 30, limit: "1 GiB"},
		"nesting":     {document: bytesArray("1", "1", nestedShards(9)), limit: "8"},
		"metadata":    {document: "{", grown: "zarr.json", size: 300 << 20, limit: "256 MiB"},
		"references":  {document: "{", grown: "zarr.json", size: 3 << 30, source: "references.json", limit: "2 GiB"},
		"content": {
			document: arrayDocument("string", `"a fill value"`, "1000000000", "1000", `{"name": "vlen-utf8"}`),
			path:     "data.jsonl", limit: "budget|--memory",
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			harness.WriteFile(t, filepath.Join(folder, "zarr.json"), []byte(c.document))
			if c.grown != "" {
				growWithHole(t, filepath.Join(folder, c.grown), c.size)
			}
			if c.source != "" {
				harness.Run(t, "mv", filepath.Join(folder, "zarr.json"), filepath.Join(folder, c.source))
			}
			// The cap is on address space that may be written, of which Go sets aside more than it uses.
			capped := exec.Command("sh", "-c", `ulimit -d 262144 && exec timeout 30 "$@" > /dev/null`, "sh",
				harness.Binary(t), "cat", memoryFlag, filepath.Join(".", c.source), cmp.Or(c.path, "data.raw"))
			capped.Dir = folder
			if result := harness.Capture(t, capped); result.Status != 1 || !regexp.MustCompile(c.limit).MatchString(result.Stderr) {
				t.Errorf("want status 1 and the limit %s; got %d and %.500q", c.limit, result.Status, result.Stderr)
			}
		})
	}
}

func growWithHole(t *testing.T, path string, size int64) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		harness.WriteFile(t, path, nil)
	}
	if err := os.Truncate(path, size); err != nil {
		t.Fatal(err)
	}
}
