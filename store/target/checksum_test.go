package target

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// described gives every object the ETag, MD5 and time of one Info.
type described struct {
	*storetest.Memory
	as store.Info
}

func (d described) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	data, info, err := d.Memory.Get(ctx, key, request)
	info.ETag, info.MD5, info.Modified = d.as.ETag, d.as.MD5, d.as.Modified
	return data, info, err
}

func TestRecordedETagsAndTimes(t *testing.T) {
	noon := time.Unix(0x5e36b9c0, 0)
	for name, c := range map[string]struct {
		ref           Reference
		info          store.Info
		local, isCopy bool
		failure       string
	}{
		"same ETag":           {ref: Reference{ETag: "a1"}, info: store.Info{ETag: "a1"}},
		"quoted ETag":         {ref: Reference{ETag: `"a1"`}, info: store.Info{ETag: "a1"}},
		"other ETag":          {ref: Reference{ETag: "a1"}, info: store.Info{ETag: "b2"}, failure: `"b2", not "a1"`},
		"no ETag":             {ref: Reference{ETag: "a1"}, failure: "gives no ETag"},
		"copy":                {ref: Reference{ETag: "a1"}, info: store.Info{ETag: "b2"}, isCopy: true},
		"Google's MD5":        {ref: Reference{ETag: "a1"}, info: store.Info{ETag: "7", MD5: "a1"}},
		"Google's generation": {ref: Reference{ETag: "-CKwCEAE="}, info: store.Info{ETag: "300"}},
		"other generation":    {ref: Reference{ETag: "CKwCEAE="}, info: store.Info{ETag: "301"}, failure: "has changed"},
		"same file":           {ref: Reference{ETag: "99-f4241-4"}, info: store.Info{Modified: time.Unix(1, 1000)}, local: true},
		"touched file":        {ref: Reference{ETag: "99-f4241-4"}, info: store.Info{Modified: time.Unix(1, 2000)}, local: true, failure: "has changed"},
		"earlier":             {ref: Reference{NotAfter: noon}, info: store.Info{Modified: noon.Add(-time.Hour)}},
		"within the second":   {ref: Reference{NotAfter: noon}, info: store.Info{Modified: noon.Add(999 * time.Millisecond)}, local: true},
		"later":               {ref: Reference{NotAfter: noon}, info: store.Info{Modified: noon.Add(time.Second)}, failure: "2020-02-02T12:00:01Z"},
		"no time":             {ref: Reference{NotAfter: noon}, failure: "gives no time"},
	} {
		server := described{storetest.NewMemory(), c.info}
		server.IsRemote = !c.local
		server.Put("k", []byte("0123"))
		reader := NewReader(func(context.Context, string) (Object, error) {
			return Object{Store: server, Key: "k", Copy: c.isCopy}, nil
		})
		c.ref.URL, c.ref.Offset, c.ref.Length = "k", 1, 2
		data, info, err := reader.Get(t.Context(), c.ref, store.Request{})
		if c.failure == "" && (err != nil || string(data) != "12") || c.failure != "" && (err == nil || !strings.Contains(err.Error(), c.failure)) {
			t.Errorf("%s: %q, %v; want the failure %q", name, data, err, c.failure)
		}
		if err == nil && c.ref.ETag != "" && !c.isCopy {
			if stated, err := reader.Stat(t.Context(), c.ref); err != nil || !stated.Same(info) || server.Counters.Requests.Load() != 1 {
				t.Errorf("%s: Stat gives %+v, %v, after %d requests", name, stated, err, server.Counters.Requests.Load())
			}
		}
	}
}
