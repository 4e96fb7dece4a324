package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

func stackSpeed(b *bench) {
	t := b.table("`dd bs=1M` of `maps` as one array, and as a stack of one granule for each map",
		append([]string{"Stack", "One array", "Share of its speed"}, costColumns...)...)
	t.workloadRow("stack/maps", "maps", func(w *workload) ([]string, error) {
		folder, err := b.kept("maps-as-granules", w.splitIntoGranules)
		if err != nil {
			return nil, err
		}
		args, err := b.stackArguments(folder, int(w.Shape[0]))
		if err != nil {
			return nil, err
		}
		single, err := w.baseline()
		if err != nil {
			return nil, err
		}
		stack, err := b.measure(w.rawJob(args...))
		return append([]string{
			number(stack.seconds), number(single.seconds), atLeast(single.seconds/stack.seconds, 0.8),
		}, w.costs(stack)...), err
	})
}

// splitIntoGranules links each chunk of a v2 array that has one plane a chunk into a store of its own.
func (w *workload) splitIntoGranules(folder string) error {
	document, err := os.ReadFile(filepath.Join(w.array(), ".zarray"))
	if err != nil {
		return err
	}
	var zarray map[string]any
	if err := json.Unmarshal(document, &zarray); err != nil {
		return err
	}
	zarray["shape"], zarray["chunks"] = w.Shape[1:], w.Chunks[1:]
	if document, err = json.Marshal(zarray); err != nil {
		return err
	}
	for day := range int(w.Shape[0]) {
		granule := filepath.Join(folder, granuleName(day))
		if err := writeFiles(granule, map[string]string{".zgroup": `{"zarr_format":2}`, "data/.zarray": string(document)}); err != nil {
			return err
		}
		if err := os.Link(fmt.Sprintf("%s/%d.0.0", w.array(), day), filepath.Join(granule, "data", "0.0")); err != nil {
			return err
		}
	}
	return nil
}
