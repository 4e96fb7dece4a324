package store

// Linking is a store that follows links, so that the object of a key may lie anywhere. Chunks and metadata may, but
// a file that is shown unchanged must be the store's own: a link in a downloaded store could name any file of the user's.
type Linking interface {
	// Encloses reports whether a key leads to a regular file within the store's root.
	Encloses(key string) bool
}
