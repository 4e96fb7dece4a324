// Package zarrcore reads boxes of Zarr arrays into buffers.
//
// An [Array] is only geometry: it maps a box onto pieces of stored chunks, and selecting, transposing and joining wrap that
// mapping. One [Engine] loads, caches and predicts the chunks for all of them. Each of its policies is a package that can be
// tested alone:
//
//	internal/readahead  what a reader will want next, and how the memory is shared among readers
//	internal/sched      when work runs: demand before prefetch, and a fair share for each reader
//	internal/fresh      whether what was read is still true
//	internal/load       fetching and decoding; loads as objects that can be shared, promoted and cancelled
//	cache               what stays in memory
//
// # Terms
//
// An object is what a store holds under one key: a chunk, or a shard of sub-chunks. A unit is what one load brings in and one
// cache entry holds: a decoded chunk or sub-chunk, or a block of a large uncompressed one. If a reader's units would not fit
// its share of the memory, only a band of each is kept, and the band is the unit. A piece is the part of a read that falls in
// one unit. A unit is consumed once all its elements have been served.
//
// A [Reader] is an open file, a [Reading] is one of its requests, and a [Batch] holds the boxes of that request. A stream is a
// reader's progress through the units of an array, and its window is what is prefetched ahead of it. Demand is a load that a
// reader waits for. A [ReadSet] holds the objects that a file has served, and to revalidate is to ask the store whether they
// are still the same.
//
// # One read, from end to end
//
//  1. A layout turns a range of a file into boxes, and adds them to a Batch.
//  2. The predictor sees each box. It answers with the bands to cut, and with the units to prefetch (predict.go).
//     Files that are parts of one array and are read in turn show it boxes of the whole (shared.go).
//  3. The Array maps the box down to [Stored] arrays, which cut it into pieces (stored.go). If those would be thin slivers of
//     the reader's rows, they go to a buffer that is transposed at the end (staging.go).
//  4. A piece whose unit is cached is copied at once, if the read set accepts the unit's object as recent enough. If it does
//     not, the piece waits for a revalidation, and is then requested again (batch.go).
//  5. Any other piece joins the load of its unit, or makes it. A small read at random in a large local chunk instead decodes
//     just its own part.
//  6. The batch starts its loads together, so that sub-chunks of one shard share its index and their requests. Then it starts
//     the prefetches, and waits.
//  7. A job fetches the object, and makes sure that the array's metadata still explains the reply. Remote bytes go into the
//     cache as they are stored. The job decodes them when it gets memory and a processor.
//  8. The loader caches the unit, and copies the waiting pieces into their readers' buffers. The last piece wakes the batch.
//
// # Invariants
//
//   - Nobody holds one unit while waiting for another, since loaders do the copying. So any memory budget is enough.
//   - No buffer of a reader's is touched after Gather has returned.
//   - An object is in the read set before a byte of it is served.
//   - A miss is absence only if the array's metadata is unchanged after it.
//   - An index is applied only to the version of the shard that it came from.
//   - A load ends exactly once. It is cancelled if nobody wants it, unless a reader's request for it has already been sent.
//   - A panic fails the loads of one job, and nothing else.
//
// # Lock order
//
// A job waits for memory for its reply, then for working memory, and then for a processor, and for each at most once at a time.
// Mutexes are never held while waiting for any of those, or for a store. They nest only in these orders:
//
//	load.Loader -> sched.Queue
//	load.Loader -> cache.Cache
//	Batch.writing -> fresh.Limit -> fresh.ReadSet
//	Batch.writing -> Batch.mu
//
// An allocation may wait for a pinned cache entry, so whoever has a pin takes only mutexes, and allocates nothing.
package zarrcore
