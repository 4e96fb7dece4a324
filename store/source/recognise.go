package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/reference"
	"github.com/zarrfs/zarrfs/store/zip"
)

// kind is what a file holds.
type kind int

const (
	unknown kind = iota
	archive
	references
)

const (
	sniffLength = 64
	// slowSniff is how long a URL may take to answer before it is also tried as a folder.
	slowSniff = time.Second
)

func kindOfName(name string) kind {
	switch strings.ToLower(path.Ext(name)) {
	case ".zip", ".ozx":
		return archive
	case ".json":
		return references
	case ".gz", ".zst", ".zstd":
		if kindOfName(strings.TrimSuffix(name, path.Ext(name))) == references {
			return references
		}
	}
	return unknown
}

// kindOfContent looks at a file's first bytes.
func kindOfContent(ctx context.Context, holder store.Store, key string) (kind, error) {
	start, _, err := holder.Get(ctx, key, store.Request{Length: sniffLength})
	if bytes.HasPrefix(start, []byte("PK")) {
		return archive, nil
	}
	// A compressed tar archive of a store should not be reported as faulty JSON.
	if reference.IsCompressed(start) && !strings.Contains(path.Base(key), ".tar.") && path.Ext(key) != ".tgz" {
		return references, nil
	}
	// White space, byte-order marks and the zeros of UTF-16 may precede the brace.
	for _, b := range start {
		if b == '{' {
			return references, nil
		} else if strings.IndexByte(" \t\r\n\x00\xef\xbb\xbf\xfe\xff", b) < 0 {
			break
		}
	}
	return unknown, err
}

func (o *Opener) openLocal(ctx context.Context, at location) (store.Store, error) {
	info, err := os.Stat(at.path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failed.Err
	} else if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return o.openFolder(ctx, at)
	}
	holder, key, err := o.object(ctx, at)
	if err != nil {
		return nil, err
	}
	found, err := kindOfContent(ctx, holder, key)
	if err != nil {
		return nil, err
	}
	if found == unknown {
		found = kindOfName(key)
	}
	return o.openFile(ctx, at, found)
}

// openRemote spends no request on a location whose name says what it is.
func (o *Opener) openRemote(ctx context.Context, at location) (store.Store, error) {
	if found := kindOfName(at.path); found != unknown {
		return o.openFile(ctx, at, found)
	}
	if at.path == "" || strings.HasSuffix(at.path, "/") || insideZarr(at) || isParquetName(at) {
		return o.openFolder(ctx, at)
	}
	sniffing, cancel := context.WithCancel(ctx)
	defer cancel()
	var found kind
	sniffed := make(chan error, 1)
	go func() {
		var err error
		found, err = o.sniff(sniffing, at)
		sniffed <- err
	}()
	folder, err := o.openFolder(ctx, at)
	// Servers answer for a folder in all sorts of ways, so a quick failure says nothing.
	select {
	case <-sniffed:
	case <-time.After(slowSniff):
		if err == nil && holdsMetadata(ctx, folder) {
			return folder, nil
		}
		if failure := <-sniffed; failure != nil && !errors.Is(failure, store.ErrNotFound) && !errors.Is(failure, store.ErrDenied) {
			return nil, failure
		}
	}
	if found != unknown {
		file, fileErr := o.openFile(ctx, at, found)
		// A server may answer for a folder with a listing in JSON.
		if fileErr == nil || found == archive || err != nil {
			return file, fileErr
		}
	}
	return folder, err
}

func (o *Opener) sniff(ctx context.Context, at location) (kind, error) {
	holder, key, err := o.object(ctx, at)
	if err != nil {
		return unknown, err
	}
	return kindOfContent(ctx, holder, key)
}

// holdsMetadata looks at the content, since some servers send a file whatever follows its URL.
func holdsMetadata(ctx context.Context, folder store.Store) bool {
	return slices.ContainsFunc([]string{"zarr.json", ".zgroup", ".zarray"}, func(name string) bool {
		found, _ := kindOfContent(ctx, folder, name)
		return found == references
	})
}

func isParquetName(at location) bool {
	extension := path.Ext(strings.TrimSuffix(at.path, "/"))
	return extension == ".parq" || extension == ".parquet"
}

// insideZarr reports whether a location is named as a Zarr store, or as a node of one.
func insideZarr(at location) bool {
	return strings.Contains(at.path+"/", ".zarr/") && !isParquetName(at)
}

func (o *Opener) openFolder(ctx context.Context, at location) (store.Store, error) {
	folder, err := o.folder(ctx, at)
	if err != nil || !at.isLocal() && insideZarr(at) {
		return folder, err
	}
	repository := o.sniffRepository(ctx, at, folder)
	isParquet, err := reference.IsParquet(ctx, folder)
	if refs, found := <-repository; found {
		return o.openRef(ctx, refs)
	}
	// A .zmetadata that cannot be read need not stop a store whose nodes have their own metadata.
	if err != nil && (!at.isLocal() || isParquetName(at)) {
		return nil, err
	}
	if isParquet {
		return o.withMaps(reference.OpenParquet(ctx, folder, o.targets(at), o.indexes))
	}
	return folder, nil
}

func (o *Opener) openFile(ctx context.Context, at location, found kind) (store.Store, error) {
	switch path.Base(at.path) {
	case "zarr.json", ".zarray", ".zgroup", ".zattrs", ".zmetadata":
		return nil, errors.New("this is a metadata document; name the folder that holds it")
	}
	holder, key, err := o.object(ctx, at)
	switch {
	case err != nil:
		return nil, err
	case found == archive:
		return zip.Open(ctx, holder, key, zip.Options{Inflater: o.inflater, Host: at.host(), VerifyChecksums: o.options.VerifyChecksums})
	case found == references:
		return o.withMaps(reference.OpenJSON(ctx, holder, key, o.targets(at)))
	}
	return nil, errors.New("not a Zarr store: a source is a directory, a zip archive or a kerchunk reference file")
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// named puts a source's name before an error that lacks it.
func named(name string, err error) error {
	if strings.HasPrefix(err.Error(), strings.TrimSuffix(name, "/")) {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}
