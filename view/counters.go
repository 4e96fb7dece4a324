package view

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
)

// measure is one figure of stats.json and of the metrics.
type measure struct {
	name, metric, help string
	value              int64
}

// measures follow Prometheus's rules for the names of metrics: a unit comes last, and only a counter ends in "_total".
func (v *View) measures() []measure {
	store, engine := v.StoreCounters, v.engine.Counters
	return []measure{
		{"store_requests", "store_requests_total", "Requests to the source, with retries and without hits in the disk cache.", store.Requests.Load()},
		{"store_retries", "store_retries_total", "Requests that were repeated after a failure or a stall.", store.Retries.Load()},
		{"store_bytes", "store_bytes_total", "Bytes received from the source.", store.Bytes.Load()},
		{"chunks_decoded", "chunks_decoded_total", "Chunks and sub-chunks decoded.", engine.ChunksDecoded.Load()},
		{"chunks_absent", "chunks_absent_total", "Loads that found no chunk, and gave the fill value.", engine.ChunksAbsent.Load()},
		{"chunks_failed", "chunks_failed_total", "Loads of chunks that failed, prefetches included.", engine.ChunksFailed.Load()},
		{"bytes_decoded", "decoded_bytes_total", "Bytes that decoding has produced.", engine.BytesDecoded.Load()},
		{"shard_index_loads", "shard_index_loads_total", "Shard indexes loaded.", engine.ShardIndexLoads.Load()},
		{"bytes_served", "served_bytes_total", "Bytes of files handed to readers.", v.served.Load()},
		{"failures", "failures_total", "Reads, lookups and listings that failed or were refused with a reason.", v.failures.count.Load()},
		{"cache_bytes", "cache_bytes", "Memory that chunks take now.", v.engine.CacheBytes()},
		{"goroutines", "goroutines", "Goroutines that exist now.", int64(runtime.NumGoroutine())},
	}
}

func (v *View) stats() []byte {
	values := map[string]int64{}
	for _, m := range v.measures() {
		values[m.name] = m.value
	}
	text, _ := json.MarshalIndent(values, "", "  ") // cannot fail
	return append(text, '\n')
}

// metrics are in Prometheus's text format.
func (v *View) metrics() (text []byte) {
	for _, m := range v.measures() {
		kind := "gauge"
		if strings.HasSuffix(m.metric, "_total") {
			kind = "counter"
		}
		text = fmt.Appendf(text, "# HELP zarrfs_%[1]s %[2]s\n# TYPE zarrfs_%[1]s %[3]s\nzarrfs_%[1]s %[4]d\n", m.metric, m.help, kind, m.value)
	}
	return text
}
