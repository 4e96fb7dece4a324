package reference

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// compressed gives a document in each format, in two members or frames.
func compressed(t *testing.T, document string) map[string][]byte {
	t.Helper()
	var gzipped bytes.Buffer
	var framed []byte
	for _, half := range []string{document[:len(document)/2], document[len(document)/2:]} {
		w := gzip.NewWriter(&gzipped)
		if _, err := io.WriteString(w, half); errors.Join(err, w.Close()) != nil {
			t.Fatal(err)
		}
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
		if err != nil {
			t.Fatal(err)
		}
		framed = encoder.EncodeAll([]byte(half), framed)
	}
	return map[string][]byte{"gzip": gzipped.Bytes(), "zstd": framed}
}

func TestCompressedFilesAreReadAndChecked(t *testing.T) {
	for format, stored := range compressed(t, "\xef\xbb\xbf"+`{"a": "text", "b": ["digits", 2, 3]}`) {
		s, _ := openDocument(t, string(stored))
		wantContent(t, s, "a", "text")
		wantContent(t, s, "b", "234")
		wrongSum := slices.Clone(stored)
		wrongSum[len(wrongSum)-1]++
		for _, damaged := range [][]byte{stored[:len(stored)-1], stored[:20], wrongSum} {
			files := storetest.NewMemory()
			files.Put("refs", damaged)
			if _, err := OpenJSON(t.Context(), files, "refs", within(files)); err == nil || !strings.Contains(err.Error(), format) {
				t.Errorf("damaged %s: got the error %v", format, err)
			}
		}
	}
}

func TestTheLimitHoldsForTheInflatedSize(t *testing.T) {
	document := strings.Repeat(" ", 100000)
	budget := allowance.New(0, 1)
	free := budget.ChunkBytes()
	for format, stored := range compressed(t, document) {
		if got, err := inflating(budget, 100000, io.ReadAll)(bytes.NewReader(stored)); err != nil || string(got) != document {
			t.Errorf("%s at the limit: got %d bytes, error %v", format, len(got), err)
		}
		if _, err := inflating(budget, 99999, io.ReadAll)(bytes.NewReader(stored)); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s above the limit: got the error %v", format, err)
		}
	}
	if budget.ChunkBytes() != free {
		t.Errorf("%d bytes of the budget were not given back", free-budget.ChunkBytes())
	}
}
