package main

import "runtime"

// spareThreads lets Go run more threads than there are processors, and returns the number of processors.
// Otherwise a request from the kernel waits for a decoder's time slice to end, and a thread that waits
// for the kernel keeps a decoder off its processor.
func spareThreads() (processors int) {
	const spare = 8
	processors = runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(processors + spare)
	return processors
}
