package server

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/zarrfs/zarrfs"
)

const plainText = "text/plain; charset=utf-8"

// contentTypes goes by a name's extension, or by the whole path. It has no type that a browser would run, since a store may
// hold files of any kind.
var contentTypes = map[string]string{
	".json": "application/json", ".zarray": "application/json", ".zattrs": "application/json", ".zgroup": "application/json",
	".jsonl": "application/jsonl", ".csv": "text/csv; charset=utf-8", ".txt": plainText, ".log": plainText,
	".png": "image/png", ".tif": "image/tiff", ".nc": "application/x-netcdf",
	zarrfs.StatusDirectory + "/metrics": "text/plain; version=0.0.4; charset=utf-8",
}

func (h *handler) serveFile(w http.ResponseWriter, r *http.Request, name string, file *zarrfs.File, info fs.FileInfo) {
	header := w.Header()
	if strings.Count(r.Header.Get("Range"), ",") >= h.limits.Ranges {
		header.Set("Content-Range", fmt.Sprintf("bytes */%d", info.Size()))
		http.Error(w, fmt.Sprintf("A request may ask for at most %d ranges.", h.limits.Ranges), http.StatusRequestedRangeNotSatisfiable)
		return
	}
	header.Set("Content-Type", cmp.Or(contentTypes[name], contentTypes[path.Ext(name)], "application/octet-stream"))
	var modified time.Time
	if version := file.Version(); version != "" {
		header.Set("ETag", `"`+version+`"`)
		modified = h.inWholeSeconds(info.ModTime())
	}
	reply := &fileReply{ResponseWriter: w, modified: modified}
	http.ServeContent(reply, r, "", modified, file)
	// Once a reply has begun, it can only fall short of its Content-Length, and net/http then closes the connection.
	if reply.failure != nil && !reply.begun {
		fail(w, reply.failure)
	} else {
		reply.begin()
	}
}

// inWholeSeconds gives the date with which conditions are compared. The time of a change is rounded up, so that it is later than
// any date that a client may have been given for the bytes before.
func (h *handler) inWholeSeconds(modified time.Time) time.Time {
	if modified.After(h.started) {
		modified = modified.Add(time.Second)
	}
	return modified.Truncate(time.Second)
}

// fileReply holds the status back until there are bytes to send, so that a failure before then can still be a 500.
type fileReply struct {
	http.ResponseWriter
	modified time.Time
	status   int
	begun    bool
	failure  error
}

func (r *fileReply) WriteHeader(status int) { r.status = status }

func (r *fileReply) begin() {
	if r.begun {
		return
	}
	r.begun = true
	// No client is given a date that has not come yet, since the next change could get the same one.
	if now := time.Now(); r.modified.After(now) && r.Header().Get("Last-Modified") != "" {
		r.Header().Set("Last-Modified", now.UTC().Format(http.TimeFormat))
	}
	r.ResponseWriter.WriteHeader(r.status)
}

func (r *fileReply) Write(p []byte) (int, error) {
	r.begin()
	return r.ResponseWriter.Write(p)
}

// ReadFrom is how ServeContent sends the body. A single range goes by the file's own copy, which reads while it writes.
func (r *fileReply) ReadFrom(body io.Reader) (n int64, err error) {
	defer func() { r.failure = err }()
	if limited, ok := body.(*io.LimitedReader); ok {
		if file, ok := limited.R.(*zarrfs.File); ok {
			return file.CopyN(r, limited.N)
		}
	}
	return io.Copy(struct{ io.Writer }{r}, body)
}
