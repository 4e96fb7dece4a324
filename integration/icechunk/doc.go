// Package icechunk tests Icechunk repositories through real mounts: commits, targets and credentials.
package icechunk
