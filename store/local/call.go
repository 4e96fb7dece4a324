package local

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store/watchdog"
)

// call is one operation on the file system. A system call on a hung network mount cannot be broken off,
// so the operation has a goroutine of its own, which its caller can abandon.
type call struct {
	timer *watchdog.Timer
	// over is closed when the operation has ended, or has been abandoned.
	over chan struct{}

	// mu is held while the caller's memory is touched, so that this cannot go on after the caller has left.
	mu        sync.Mutex
	ended     bool
	abandoned bool
}

var (
	errAbandoned = errors.New("the caller has left")
	errWouldWait = errors.New("the kernel has not cached it")
)

// promptly is watched for an operation that the kernel's caches can mostly answer. A goroutine and a timer would
// cost more than such an answer does. So the operation is first given no call, and must then not wait.
func promptly[T any](ctx context.Context, d *directory, key string, operation func(*call) (T, error)) (T, error) {
	if d.openCached != nil {
		if result, err := operation(nil); !errors.Is(err, errWouldWait) {
			return result, err
		}
	}
	return watched(ctx, d, key, operation)
}

// watched runs an operation on a key, and gives it up when ctx ends or the timeout passes without progress.
func watched[T any](ctx context.Context, d *directory, key string, operation func(*call) (T, error)) (none T, _ error) {
	top, _, _ := strings.Cut(key, "/")
	at, c := area{d.root, top}, &call{over: make(chan struct{})}
	c.timer = watchdog.AfterFunc(d.timeout, func() { c.abandon(at) })
	defer c.timer.Stop()
	var result T
	var err error
	go func() {
		defer c.end(at)
		if stuck.awaitRoom(at, c.over) {
			err = cache.Guard(func() (err error) {
				result, err = operation(c)
				return err
			})
		}
	}()
	select {
	case <-c.over:
	case <-ctx.Done():
		c.abandon(at)
	}
	switch {
	case !c.abandoned: // It no longer changes.
		return result, err
	case ctx.Err() != nil:
		return none, ctx.Err()
	}
	return none, fmt.Errorf("%w in %v: the file system does not answer", watchdog.ErrNoProgress, d.timeout)
}

func (c *call) abandon(at area) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ended && !c.abandoned {
		c.abandoned = true
		stuck.add(at, 1)
		close(c.over)
	}
}

func (c *call) end(at area) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended = true; c.abandoned {
		stuck.add(at, -1)
	} else {
		close(c.over)
	}
}

// ifWanted runs a step that touches the caller's memory, unless the caller has left. The step must not wait
// for the file system.
func (c *call) ifWanted(step func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.abandoned {
		return errAbandoned
	}
	step()
	return nil
}
