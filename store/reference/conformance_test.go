package reference

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store/storetest"

	"github.com/zarrfs/zarrfs/store/target"
)

func TestConformance(t *testing.T) {
	const margin = 100
	// Each kind of value gives a reference to data, and may write a target for it.
	type writer func(targets *storetest.Memory, name string, data []byte) any
	ranged := func(targets *storetest.Memory, name string, data []byte) any {
		targets.Put(name, append(append(storetest.Noise(0, margin), data...), storetest.Noise(0, margin)...))
		return []any{name, margin, len(data)}
	}
	for name, kind := range map[string]struct {
		remote bool
		write  writer
	}{
		"range":        {false, ranged},
		"remote range": {true, ranged},
		"whole": {false, func(targets *storetest.Memory, name string, data []byte) any {
			targets.Put(name, data)
			return []any{name}
		}},
		"inline": {false, func(_ *storetest.Memory, _ string, data []byte) any {
			return "base64:" + base64.StdEncoding.EncodeToString(data)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			holder, targets := storetest.NewMemory(), storetest.NewMemory()
			targets.IsRemote = kind.remote
			holder.Put("refs.json", []byte("{}"))
			s, err := OpenJSON(t.Context(), holder, "refs.json", within(targets))
			if err != nil {
				t.Fatal(err)
			}
			references := map[string]any{}
			storetest.Conformance(t, storetest.Subject{Store: s, Put: func(key string, data []byte) {
				references[key] = kind.write(targets, fmt.Sprintf("%x", key), data)
				document, _ := json.Marshal(references)
				holder.Put("refs.json", document)
				time.Sleep(target.LocalTrust)
			}})
		})
	}
}
