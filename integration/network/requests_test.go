package network

import (
	"fmt"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store/storetest"
)

func TestRequestsAndBytesAreFew(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	values := putSharded(storetest.Writer(t, dir), "bucket/a.zarr/", 1)
	server := slowstore.Handler(dir, slowstore.Options{})
	address := serve(t, server)
	for _, arguments := range [][]string{
		{address + "/bucket/a.zarr"},
		{"--endpoint-url", address, "--no-sign-request", "s3://bucket/a.zarr"},
	} {
		m := harness.Mount(t, arguments...)
		m.Read(t, "zarr.json")
		server.Requests.Store(0)
		for _, c := range []struct{ position, requests int64 }{{19, 2}, {27, 1}} {
			harness.WantBytes(t, "a sub-chunk", m.Read(t, "c", fmt.Sprint(c.position)), values[c.position*subChunkSize:][:subChunkSize])
			if requests := server.Requests.Swap(0); requests != c.requests {
				t.Errorf("%v: sub-chunk %d took %d requests, want %d", arguments, c.position, requests, c.requests)
			}
		}

		server.Bytes.Store(0)
		harness.WantBytes(t, "the array", harness.Mount(t, arguments...).Read(t, "data.raw"), values)
		if sent := server.Bytes.Load(); sent > storedSize*105/100 {
			t.Errorf("%v: a whole read fetched %d bytes of %d", arguments, sent, storedSize)
		}
	}
}
