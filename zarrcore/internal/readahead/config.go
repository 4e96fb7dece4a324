// Package readahead predicts what readers will want next. It is a pure state machine: a read, the time and a budget go
// in, and a plan comes out. It does no I/O and no locking.
//
// It works on the grid of units, which are what single loads bring in, numbered in row-major order. A reader who goes
// through an array by planes, tiles or chunk files first touches the units in just that order, so one rule serves every
// format. A stream is one reader's progress through those numbers.
package readahead

import "time"

// Config holds every threshold.
type Config struct {
	// StartUnits is how many units a stream touches before anything is predicted. The kernel's own readahead runs into a
	// second unit even if the reader wants only one.
	StartUnits int64
	// StartBytes is what a stream must have read, unless it has moved on in StartUnits separate reads. It is more than
	// programs take to recognise a file, so that a look at a header sets nothing off.
	StartBytes int64
	// LocalGrowth and RemoteGrowth are the units of window that a stream earns for each one that it has read. A reader who
	// leaves wastes at most so many times what it took.
	LocalGrowth, RemoteGrowth int64
	// DecodeBytes is the window of decoded units that keeps the processors busy, and is still warm when it is read.
	DecodeBytes int64
	// FetchBytes is the longest window over a network, in decoded bytes.
	FetchBytes int64
	// FetchRequests is the same in requests. There is no gain in queueing many more requests than can be in flight.
	FetchRequests int64
	// ShardGrowth is how many times a window may be stretched to end with a row of shards. The sub-chunks of a layer lie apart
	// and take a request each, while all of a shard takes a few.
	ShardGrowth int64
	// WindowUnits bounds the bookkeeping for tiny units.
	WindowUnits int64
	// UnitOverhead is the memory that a unit takes besides its elements.
	UnitOverhead int64
	// DisorderBytes is how far out of order the reads of one fast reader may arrive.
	DisorderBytes int64
	// SmallReadBytes is the least that the kernel reads ahead. A read of no more is taken to be at random unless it goes
	// straight on from another.
	SmallReadBytes int64
	// BandBytes is the least memory that a reader's bands get, so that a chunk is never decoded many times for one read.
	BandBytes int64
	// ClaimLifetime is the pause after which a stream's memory goes to others.
	ClaimLifetime time.Duration
	// BandLifetime is the pause after which an array's bands are forgotten, since the next reader may need none.
	BandLifetime time.Duration
	// ReaderStreams is how many streams one reader has in one array, for threads that share a descriptor.
	ReaderStreams int
	// Streams bounds the streams of all readers together.
	Streams int
	// ScatterJumps is how often a reader jumps in each direction before it counts as reading all over the array.
	ScatterJumps int64
	// ScatterShare says how much of the array those jumps must have covered: one part in so many.
	ScatterShare int64
	// ScatterBytes is the least that such a read must cost for loading ahead to be worth a processor.
	ScatterBytes int64
}

// Defaults are the thresholds that the benchmark was run with.
var Defaults = Config{
	StartUnits: 3, StartBytes: 16 << 20,
	LocalGrowth: 8, RemoteGrowth: 8, ShardGrowth: 4,
	DecodeBytes: 12 << 20, FetchBytes: 1 << 30, FetchRequests: 512, WindowUnits: 1 << 15,
	UnitOverhead: 1 << 10, DisorderBytes: 32 << 20, SmallReadBytes: 16 << 10, BandBytes: 2 << 20,
	ClaimLifetime: 2 * time.Second, BandLifetime: 10 * time.Second,
	ReaderStreams: 32, Streams: 2048,
	ScatterJumps: 4, ScatterShare: 16, ScatterBytes: 1 << 20,
}
