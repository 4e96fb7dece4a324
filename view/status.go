package view

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/view/layout"
)

// The status directory never touches the store, so that it answers during an outage and counts nothing itself.
const (
	statusDirectory = ".zarrfs"
	statsName       = "stats.json"
	metricsName     = "metrics"
	errorsName      = "errors.log"
	statusLifetime  = time.Hour
)

// statusName gives the rest of a path that starts with the status directory.
func statusName(fullPath string) (string, bool) {
	first, rest, _ := strings.Cut(fullPath, "/")
	return rest, first == statusDirectory
}

func (v *View) statusEntry(name string) (Entry, error) {
	var text []byte
	switch name {
	case "":
		return Entry{ValidFor: statusLifetime}, nil
	case statsName:
		text = v.stats()
	case metricsName:
		text = v.metrics()
	case errorsName:
		text = v.failures.text()
	default:
		return Entry{}, fs.ErrNotExist
	}
	file := v.newFile(statusDirectory+"/"+name, layout.Bytes(text), int64(len(text)))
	file.volatile, file.history = true, newHistory(file.path, 0, time.Now())
	return Entry{File: file}, nil
}

// failureLog passes failures to the log, and keeps the latest for errors.log.
type failureLog struct {
	log   *zap.Logger
	count atomic.Int64

	mu     sync.Mutex
	latest []failure
}

type failure struct {
	at          time.Time
	path, cause string
}

func (l *failureLog) add(path string, err error) {
	const kept, repeatAfter = 100, time.Second
	l.count.Add(1)
	added := failure{time.Now(), path, err.Error()}
	l.mu.Lock()
	defer l.mu.Unlock()
	// The kernel retries a failed read page by page.
	if slices.ContainsFunc(l.latest, func(f failure) bool {
		return f.path == path && f.cause == added.cause && added.at.Sub(f.at) < repeatAfter
	}) {
		return
	}
	l.latest = append(l.latest[max(0, len(l.latest)-kept+1):], added)
	fields := []zap.Field{zap.String("path", path), zap.Error(err)}
	if p, ok := errors.AsType[*cache.PanicError](err); ok {
		fields = append(fields, zap.String("stack", p.Stack))
	}
	l.log.Error("cannot read", fields...)
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`)

func (l *failureLog) text() (text []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range l.latest {
		text = fmt.Appendf(text, "%s %s\n", f.at.UTC().Format(time.RFC3339), lineBreaks.Replace(f.path+": "+f.cause))
	}
	return text
}
