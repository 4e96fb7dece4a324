// Package faults holds the engine to its promises through real mounts: on stores that change, stall or are large
// in awkward ways, and with readers that crowd, leave or are signalled.
package faults
