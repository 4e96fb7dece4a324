package fs

// readFailures tells the failed reads that reach a program from those that the kernel made on its own.
type readFailures struct {
	report     func(path string, err error)
	readaheads declinedSpans
}

// add passes over a failed readahead, unless the kernel has asked for those bytes again.
func (r *readFailures) add(path string, span fileSpan, readahead bool, err error) {
	if r.report != nil && (!readahead || !r.readaheads.add(span)) {
		r.report(path, err)
	}
}
