// Package storetest holds a store in memory for tests, and the suite that every store must pass.
package storetest

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zarrfs/zarrfs/store"
)

// Memory is a store that tests write to. Every Put makes a new version.
type Memory struct {
	Counters store.Counters
	// IsRemote is what Remote reports, and IsWeak what Info.Weak does. Set them before use.
	IsRemote, IsWeak bool

	mutex   sync.Mutex
	objects map[string]object
	puts    int
}

type object struct {
	data []byte
	info store.Info
}

// NewMemory returns an empty store.
func NewMemory() *Memory {
	return &Memory{objects: map[string]object{}}
}

// Put stores a copy of data.
func (m *Memory) Put(key string, data []byte) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.puts++
	info := store.Info{Size: int64(len(data)), Version: strconv.Itoa(m.puts)}
	if m.IsWeak {
		info.Version, info.Weak = strconv.Itoa(len(data)), true
	}
	m.objects[key] = object{bytes.Clone(data), info}
}

// Delete removes a key, if it exists.
func (m *Memory) Delete(key string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.objects, key)
}

func (m *Memory) find(key string) (object, error) {
	if err := store.CheckKey(key); err != nil {
		return object{}, err
	}
	m.Counters.Requests.Add(1)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	found, ok := m.objects[key]
	if !ok {
		return object{}, fmt.Errorf("%s: %w", key, store.ErrNotFound)
	}
	return found, nil
}

// Get implements store.Store.
func (m *Memory) Get(_ context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	found, err := m.find(key)
	if err != nil {
		return nil, store.Info{}, err
	}
	offset, length, err := request.Resolve(found.info)
	if err != nil {
		return nil, store.Info{}, fmt.Errorf("%s: %w", key, err)
	}
	data := request.Buffer(length)
	copy(data, found.data[offset:])
	m.Counters.Bytes.Add(length)
	return data, found.info, nil
}

// Stat implements store.Store.
func (m *Memory) Stat(_ context.Context, key string) (store.Info, error) {
	found, err := m.find(key)
	return found.info, err
}

// List implements store.Store.
func (m *Memory) List(_ context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		m.Counters.Requests.Add(1)
		folders := map[string]bool{}
		m.mutex.Lock()
		for key := range m.objects {
			if rest, ok := strings.CutPrefix(key, store.Prefix(folder)); ok {
				name, _, deeper := strings.Cut(rest, "/")
				folders[name] = folders[name] || deeper
			}
		}
		m.mutex.Unlock()
		for _, name := range slices.Sorted(maps.Keys(folders)) {
			if !yield(store.Entry{Name: name, Folder: folders[name]}, nil) {
				return
			}
		}
	}
}

// Remote implements store.Store.
func (m *Memory) Remote() bool { return m.IsRemote }

// Close implements store.Store.
func (m *Memory) Close() error { return nil }
