package main

import (
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	minMemory        = 1 << 20
	maxDefaultMemory = 4 << 30
	// heapAllowance is the Go runtime's part of the 128 MiB that the process may take beyond the budget:
	// inodes, FUSE buffers and garbage. The rest is for the program's own pages.
	heapAllowance = 88 << 20
)

// defaultMemory is a quarter of what the machine has or the cgroup allows.
func defaultMemory() int64 {
	budget := uint64(maxDefaultMemory)
	for _, limit := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if bytes, err := limit(); err == nil {
			budget = min(budget, bytes/4)
		}
	}
	return int64(budget)
}

// limitHeap makes the collector keep garbage from taking the process past its promise.
func limitHeap(budget int64) {
	debug.SetMemoryLimit(budget + heapAllowance)
}
