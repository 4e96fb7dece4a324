package tree_test

import (
	"errors"
	"testing"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

const (
	datasetN5 = `{"dimensions":[4,4],"blockSize":[2,2],"dataType":"uint8","compression":{"type":"raw"}}`
	arrayV1   = `{"zarr_format":1,"shape":[4],"chunks":[2],"dtype":"<i2","compression":"zlib","compression_opts":1,"order":"C"}`
)

func TestN5AndZarrV1AreRefusedByName(t *testing.T) {
	for _, c := range []struct {
		format    string
		documents map[string]string
	}{
		{"N5", map[string]string{"attributes.json": `{"n5":"4.0.0"}`, "raw/attributes.json": datasetN5, "raw/0/0": ""}},
		{"N5", map[string]string{"attributes.json": datasetN5, "0/0": ""}},
		{"Zarr v1", map[string]string{"meta": arrayV1, "attrs": "{}", "0": ""}},
	} {
		for _, s := range []store.Store{storeOf(c.documents), locked{storeOf(c.documents)}} {
			err := tree.CheckRoot(t.Context(), treeOf(s))
			if foreign, ok := errors.AsType[*tree.ForeignError](err); !ok || foreign.Format != c.format {
				t.Errorf("%s in a %T: got the error %v", c.format, s, err)
			}
		}
	}
}

func TestForeignArraysAmongOthersAreUnreadable(t *testing.T) {
	expect(t, treeOf(storeOf(map[string]string{
		"n5/raw/attributes.json": datasetN5,
		"old/meta":               arrayV1,
		"both/attributes.json":   datasetN5,
		"both/.zarray":           arrayV2(4),
		"notes/attributes.json":  `{"dimensions":"two"}`,
		"notes/meta":             "not JSON",
	})), map[string]string{"": "folder", "n5": "folder", "n5/raw": "unreadable", "old": "unreadable", "both": "[4]", "notes": "folder"})
}
