package reference

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// manifest is the .zmetadata of the Parquet layout.
type manifest struct {
	documents  table
	recordSize int64
	arrays     map[string]*chunkGrid
	order      []string
}

// hasRecordSize takes a damaged document for ordinary consolidated metadata, which a store can do without.
func hasRecordSize(r io.Reader) (found bool, _ error) {
	s := newScanner(r)
	s.object(func(name []byte) {
		found = found || string(name) == "record_size"
		s.value()
	})
	return found, nil
}

func parseManifest(r io.Reader) (*manifest, error) {
	m := &manifest{arrays: map[string]*chunkGrid{}}
	p := &jsonParser{scanner: newScanner(r)}
	err := p.document(func(name []byte) {
		switch string(name) {
		case "metadata":
			p.object(func(key []byte) { p.entry(&m.documents, key) })
		case "record_size":
			m.recordSize = p.count()
		default:
			p.value()
		}
	})
	if err != nil {
		return nil, err
	}
	if m.recordSize == 0 {
		return nil, errors.New(`"record_size" must be at least 1`)
	}
	m.documents.seal()
	return m, m.findArrays()
}

func (m *manifest) findArrays() error {
	for _, span := range m.documents.index {
		key := string(m.documents.key(span))
		switch folder, name := path.Split(key); name {
		case "zarr.json":
			return fmt.Errorf("%s: the Parquet layout is defined for Zarr version 2 only", key)
		case ".zarray":
			document, _ := m.documents.find(key)
			grid, err := parseChunkGrid(document.inline)
			if err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			array := strings.TrimSuffix(folder, "/")
			m.arrays[array], m.order = grid, append(m.order, array)
		}
	}
	return nil
}

// arrayAround finds the array that a key lies in; the grid is nil if there is none.
func (m *manifest) arrayAround(key string) (string, *chunkGrid) {
	for {
		key = key[:max(strings.LastIndexByte(key, '/'), 0)]
		if grid := m.arrays[key]; grid != nil || key == "" {
			return key, grid
		}
	}
}

// chunkGrid numbers an array's chunks in row-major order.
type chunkGrid struct {
	counts    []int64
	total     int64
	separator string
}

func parseChunkGrid(zarray []byte) (*chunkGrid, error) {
	g := &chunkGrid{total: 1, separator: "."}
	var shape, chunks []int64
	s := newScanner(bytes.NewReader(zarray))
	err := s.document(func(name []byte) {
		switch {
		case string(name) == "shape":
			s.list(func() { shape = append(shape, s.count()) })
		case string(name) == "chunks":
			s.list(func() { chunks = append(chunks, s.count()) })
		case string(name) == "dimension_separator" && s.peek() == '"':
			g.separator = string(s.text())
		default:
			s.value()
		}
	})
	if err != nil {
		return nil, err
	}
	if len(shape) != len(chunks) {
		return nil, fmt.Errorf("the shape %v and the chunks %v differ in rank", shape, chunks)
	}
	if len(shape) == 0 {
		shape, chunks = []int64{1}, []int64{1}
	}
	for axis, length := range shape {
		edge := max(chunks[axis], 1)
		count := (length + edge - 1) / edge
		if count > 0 && g.total > math.MaxInt64/2/count {
			return nil, fmt.Errorf("the shape %v has too many chunks of %v to number", shape, chunks)
		}
		g.counts, g.total = append(g.counts, count), g.total*count
	}
	return g, nil
}

func (g *chunkGrid) number(name string) (number int64, ok bool) {
	fields := strings.Split(name, g.separator)
	if len(fields) != len(g.counts) {
		return 0, false
	}
	for axis, field := range fields {
		position, err := strconv.ParseUint(field, 10, 63)
		if err != nil || int64(position) >= g.counts[axis] {
			return 0, false
		}
		number = number*g.counts[axis] + int64(position)
	}
	return number, true
}

func (g *chunkGrid) name(number int64) string {
	fields := make([]string, len(g.counts))
	for axis, count := range slices.Backward(g.counts) {
		fields[axis], number = strconv.FormatInt(number%count, 10), number/count
	}
	return strings.Join(fields, g.separator)
}
