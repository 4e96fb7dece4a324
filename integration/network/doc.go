// Package network tests mounts of buckets and web servers, all of them started on loopback.
package network
