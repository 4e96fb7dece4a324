// Package join tests joins, reference files and selections through real mounts.
package join
