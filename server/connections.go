package server

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// listener admits a limited number of connections. When a client has to wait, idle connections make way for it.
type listener struct {
	*net.TCPListener
	limits Limits
	places chan struct{} // holds a token for each connection
	// crowded is set while a client waits. Replies then end their connections, so that busy clients take turns.
	crowded atomic.Bool
	closed  atomic.Bool
	// idleSince has a time.Time for each *connection that is waiting for a request.
	idleSince sync.Map
}

func newListener(tcp *net.TCPListener, limits Limits) *listener {
	return &listener{TCPListener: tcp, limits: limits, places: make(chan struct{}, limits.Connections)}
}

func (l *listener) Accept() (net.Conn, error) {
	tcp, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	defer l.crowded.Store(false)
	for !l.closed.Load() {
		if len(l.places) == cap(l.places) {
			l.crowded.Store(true)
			l.closeLongestIdle()
		}
		select {
		case l.places <- struct{}{}:
			return &connection{TCPConn: tcp, listener: l}, nil
		case <-time.After(l.limits.CrowdedIdle / 10):
		}
	}
	return nil, errors.Join(net.ErrClosed, tcp.Close())
}

func (l *listener) Close() error {
	l.closed.Store(true)
	return l.TCPListener.Close()
}

func (l *listener) closeLongestIdle() {
	var longest *connection
	earliest := time.Now().Add(-l.limits.CrowdedIdle)
	for c, since := range l.idleSince.Range {
		if since := since.(time.Time); since.Before(earliest) {
			longest, earliest = c.(*connection), since
		}
	}
	if longest != nil {
		longest.Close()
	}
}

// connection is one client's. Apart from Close, its methods are called by the one goroutine that serves it.
type connection struct {
	*net.TCPConn
	listener *listener
	lastFile io.Closer
}

type connectionKey struct{}

func connectionOf(r *http.Request) *connection {
	return r.Context().Value(connectionKey{}).(*connection)
}

func (c *connection) enter(state http.ConnState) {
	if state == http.StateNew || state == http.StateIdle {
		c.listener.idleSince.Store(c, time.Now())
		return
	}
	c.listener.idleSince.Delete(c)
	if state == http.StateClosed {
		c.keepOpen(nil)
		<-c.listener.places
	}
}

// keepOpen holds the file of a request until the next one has been answered. What is being prefetched for a client that reads
// ranges in order then survives the pauses between its requests, however long they are.
func (c *connection) keepOpen(file io.Closer) {
	if c.lastFile != nil {
		c.lastFile.Close()
	}
	c.lastFile = file
}

// Write fails if the client stalls. A deadline for the whole reply would cut off large files.
func (c *connection) Write(p []byte) (written int, err error) {
	for limits := &c.listener.limits; ; {
		if err := c.SetWriteDeadline(time.Now().Add(limits.Stall)); err != nil {
			return written, err
		}
		n, err := c.TCPConn.Write(p[written:])
		if written += n; !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		} else if n < limits.StallBytes {
			c.resetOnClose()
			return written, err
		}
	}
}

// resetOnClose makes the end of the connection an error for the client, and drops what it has not taken.
func (c *connection) resetOnClose() {
	_ = c.SetLinger(0) // It fails only if the connection is closed already.
}
