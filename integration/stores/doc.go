// Package stores tests, through real mounts, that zarrfs reads what Zarr writers produce, and that Zarr readers can
// read a mount.
package stores
