package layout

// Holder is a file's layout that keeps more in memory than its metadata explains, and says how many bytes.
type Holder struct {
	Layout
	Held int64
}
