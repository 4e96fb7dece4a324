package conventions

import "context"

// readImage adds what the conventions of imaging say. It runs before those of the Earth.
func (r *Reader) readImage(_ context.Context, _ *subject) error { return nil }

// inferImage adds what follows from an image's shape and type. It runs once all conventions have spoken.
func inferImage(_ *subject) {}

// imageLevels finds the levels of an image's group, finest first. It gives none for any other group.
func (r *Reader) imageLevels(_ context.Context, _ Member) (name string, paths []string, err error) {
	return "", nil, nil
}
