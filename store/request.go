package store

import (
	"fmt"
	"strings"
)

// Clip returns the part of an object of this size that the request selects.
func (r Request) Clip(size int64) (offset, length int64) {
	offset = min(r.Offset, size)
	if offset < 0 {
		offset = max(size+offset, 0)
	}
	length = size - offset
	if r.Length > 0 {
		length = min(length, r.Length)
	}
	return offset, length
}

// Resolve is Clip for a known version of the object, and enforces IfVersion and Limit.
func (r Request) Resolve(info Info) (offset, length int64, err error) {
	if r.IfVersion != "" && r.IfVersion != info.Version {
		return 0, 0, ErrChanged
	}
	offset, length = r.Clip(info.Size)
	if r.Limit > 0 && length > r.Limit {
		return 0, 0, &TooLargeError{Length: length, Limit: r.Limit}
	}
	return offset, length, nil
}

// TooLargeError is ErrTooLarge from a store that knows the length of the reply.
type TooLargeError struct{ Length, Limit int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%v: %d bytes, where at most %d are expected", ErrTooLarge, e.Length, e.Limit)
}

func (e *TooLargeError) Unwrap() error { return ErrTooLarge }

// Buffer returns the buffer for a reply of n bytes.
func (r Request) Buffer(n int64) []byte {
	if r.Allocate == nil || n == 0 {
		return make([]byte, n)
	}
	return r.Allocate(int(n))
}

// CheckKey refuses a key or folder that could reach outside a store's root. A backslash counts as
// a separator, because some servers take it for one.
func CheckKey(key string) error {
	if !strings.Contains(key, "..") {
		return nil
	}
	for name := range strings.FieldsFuncSeq(key, func(r rune) bool { return r == '/' || r == '\\' }) {
		if name == ".." {
			return fmt.Errorf("the key %q leads outside the store", key)
		}
	}
	return nil
}

// Prefix returns what the keys under a folder start with.
func Prefix(folder string) string {
	if folder == "" || strings.HasSuffix(folder, "/") {
		return folder
	}
	return folder + "/"
}
