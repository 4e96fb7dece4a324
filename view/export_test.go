package view

import "context"

// ReadAt opens the file for a single read.
func (f *File) ReadAt(ctx context.Context, dst []byte, offset int64) (int, error) {
	r, err := f.Open(ctx)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	return r.ReadAt(ctx, dst, offset)
}
