package tree

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// fileBlocks shows one version of a file as the chunks of an uncompressed array. So the engine reads it by range, ahead
// of the reader and within the memory budget, as it does any array.
type fileBlocks struct {
	store.Store
	key, version string
	size         int64
}

func (f fileBlocks) blockSize() int64 {
	if f.Remote() {
		return max(1, min(f.size, 1<<20))
	}
	return max(1, min(f.size, 256<<10))
}

// block finds the part of the file that a chunk's key names.
func (f fileBlocks) block(key string) (start, size int64) {
	ordinal, _ := strconv.ParseInt(path.Base(key), 10, 64) // the engine made the key from a number
	start = ordinal * f.blockSize()
	return start, min(f.blockSize(), f.size-start)
}

func (f fileBlocks) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	start, size := f.block(key)
	offset, length := request.Clip(size)
	if length == 0 {
		info, err := f.Stat(ctx, key)
		return nil, info, err
	}
	request.Offset, request.Length, request.IfVersion = start+offset, length, f.version
	request.Gzip = strings.HasSuffix(f.key, ".gz")
	data, info, err := f.Store.Get(ctx, f.key, request)
	info, err = f.outcome(info, size, err)
	return data, info, err
}

func (f fileBlocks) Stat(ctx context.Context, key string) (store.Info, error) {
	_, size := f.block(key)
	info, err := f.Store.Stat(ctx, f.key)
	return f.outcome(info, size, err)
}

// outcome makes it an error that the file has gone or changed. It would otherwise read as zeros, or as a mixture.
func (f fileBlocks) outcome(info store.Info, blockSize int64, err error) (store.Info, error) {
	changed := err == nil && (info.Version != f.version || info.Size != f.size)
	if changed || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrChanged) {
		return store.Info{}, fileChangedError(f.key)
	}
	info.Size = blockSize
	return info, err
}

type fileChangedError string

func (e fileChangedError) Error() string {
	return fmt.Sprintf("%s was changed or deleted after it was opened", string(e))
}

func (fileChangedError) Unwrap() error { return zarrcore.ErrStale }
