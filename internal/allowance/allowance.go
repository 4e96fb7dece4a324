// Package allowance is the one table of what may take how much memory. The allowances add up to the
// promise: --memory plus Overhead.
package allowance

const mebibyte = 1 << 20

// Overhead is what the process may take beyond --memory.
const Overhead = 128 * mebibyte

// Use is one purpose that memory serves.
type Use int

// The uses of memory.
const (
	// Program is the executable's pages, the threads, and all else that Go's collector does not see.
	Program Use = iota
	// Garbage is room for the collector, so that it need not run all the time.
	Garbage
	// KernelBuffers hold the replies to the reads that the kernel has under way.
	KernelBuffers
	// FileInodes are the files that the kernel knows.
	FileInodes
	// DirectoryInodes are the directories that the kernel knows.
	DirectoryInodes
	// ReadSets record which versions of which objects the files have served.
	ReadSets
	// Histories say since when each file that was looked up lately has been unchanged.
	Histories
	// Metadata is parsed metadata and what is derived from it, such as layouts.
	Metadata
	// Parsing is the metadata documents that are being fetched and parsed.
	Parsing
	// Building is the files that are being laid out.
	Building
	// Rendering is the values that are being turned into text or compared, with their results.
	Rendering
	// Indexing is the reference files and the like that are being fetched and parsed.
	Indexing
	// SourceIndexes find keys inside a source: partitions of references, checkpoints in a zip file.
	SourceIndexes
	// Spools hold the remote replies whose length is not yet known. What does not fit goes to temporary files.
	Spools
	// Chunks are cached chunks, shard indexes and the loads in flight. They get what the others leave.
	Chunks
)

// A --memory of up to smallMemory goes to chunks whole. What lies beyond it is shared out in so many parts.
const (
	smallMemory = 256 * mebibyte
	parts       = 128
)

// table gives each use its piece of Overhead, and its parts of a larger --memory.
var table = [Chunks]struct{ fixed, parts int64 }{
	Program:         {32 * mebibyte, 0},
	Garbage:         {8 * mebibyte, 0},
	KernelBuffers:   {24 * mebibyte, 2},
	FileInodes:      {10 * mebibyte, 2},
	Histories:       {2 * mebibyte, 1},
	DirectoryInodes: {4 * mebibyte, 1},
	ReadSets:        {4 * mebibyte, 1},
	Metadata:        {16 * mebibyte, 4},
	Parsing:         {4 * mebibyte, 1},
	Building:        {4 * mebibyte, 1},
	Rendering:       {8 * mebibyte, 1},
	Indexing:        {2 * mebibyte, 0},
	SourceIndexes:   {8 * mebibyte, 1},
	Spools:          {2 * mebibyte, 0},
}

// Of is the allowance in bytes under a --memory of so many.
func (u Use) Of(memory int64) int64 {
	if u != Chunks {
		return table[u].fixed + max(0, memory-smallMemory)/parts*table[u].parts
	}
	rest := memory + Overhead
	for other := range Chunks {
		rest -= other.Of(memory)
	}
	return rest
}

// InFlight is the part of the allowance for Chunks that loads in progress may hold.
func InFlight(memory int64) int64 { return max(1, Chunks.Of(memory)/4) }

// Heap is the limit for Go's collector.
func Heap(memory int64) int64 { return memory + Overhead - Program.Of(memory) }
