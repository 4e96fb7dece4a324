package view

// Unreadable is the error of a file whose size could not be found, or nil. Such a file has a nominal size, and all its reads fail.
// The error goes into the log of failures, as that of a read does.
func (f *File) Unreadable() error {
	u, ok := f.layout.(unreadable)
	if !ok {
		return nil
	}
	f.view.failures.add(f.path, u.err)
	return unreadableError{u.err.Error()}
}

// unreadableError hides its cause from errors.Is, since a chunk's missing target must not pass for a missing file.
type unreadableError struct{ cause string }

func (e unreadableError) Error() string { return e.cause }
