package server

import "time"

// Limits keep slow, idle and greedy clients from using up the server's memory, or shutting the others out.
type Limits struct {
	// Connections may be open at once. Further clients wait for a place.
	Connections int
	// Request is the time in which a client must send a request, and HeaderBytes is how long its headers may be.
	Request     time.Duration
	HeaderBytes int
	// Ranges may be asked for in one request.
	Ranges int
	// Idle is how long a connection is kept between requests, and CrowdedIdle how long while another client waits for a place.
	Idle, CrowdedIdle time.Duration
	// A client that takes fewer than StallBytes of a reply within Stall is cut off.
	Stall      time.Duration
	StallBytes int
}

// DefaultLimits are those that docs/serving.md states.
//
// A connection takes up to about 100 KiB, most of it the small blocks of a copy. A server has no kernel to answer, so this comes
// out of the allowances that a mount needs for inodes and for the kernel's buffers.
var DefaultLimits = Limits{
	Connections: 256,
	Request:     10 * time.Second,
	HeaderBytes: 16 << 10,
	Ranges:      256,
	Idle:        time.Minute,
	CrowdedIdle: time.Second,
	Stall:       time.Minute,
	StallBytes:  16 << 10,
}
