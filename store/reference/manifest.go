package reference

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

// manifest is the .zmetadata of the Parquet layout.
type manifest struct {
	documents  table
	recordSize int64
	arrays     map[string]*chunkGrid
	order      []string
}

func (m *manifest) bytes() int64 {
	const bytesPerArray = 512
	return m.documents.bytes() + int64(len(m.order))*bytesPerArray
}

// hasRecordSize takes a damaged document for ordinary consolidated metadata, which a store can do without.
func hasRecordSize(r io.Reader) (found bool, _ error) {
	s := jsondoc.NewScanner(r)
	s.Object(func(name []byte) {
		found = found || string(name) == "record_size"
		s.Skip()
	})
	return found, nil
}

func parseManifest(r io.Reader) (*manifest, error) {
	m := &manifest{arrays: map[string]*chunkGrid{}}
	p := &jsonParser{Scanner: jsondoc.NewScanner(r)}
	p.Object(func(name []byte) {
		switch string(name) {
		case "metadata":
			p.Object(func(key []byte) { p.entry(&m.documents, key) })
		case "record_size":
			m.recordSize = p.count()
		default:
			p.Skip()
		}
	})
	if err := p.end(); err != nil {
		return nil, err
	}
	if m.recordSize == 0 {
		return nil, errors.New(`"record_size" must be at least 1`)
	}
	m.documents.seal()
	return m, m.findArrays()
}

func (m *manifest) findArrays() error {
	for key, document := range m.documents.rows.All() {
		switch folder, name := path.Split(key); name {
		case "zarr.json":
			return fmt.Errorf("%s: the Parquet layout is defined for Zarr version 2 only", key)
		case ".zarray":
			chunks, err := parseChunkGrid(m.documents.reference(document).inline)
			if err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			array := strings.TrimSuffix(folder, "/")
			m.arrays[array], m.order = chunks, append(m.order, array)
		}
	}
	return nil
}

// arrayAround finds the array that a key lies in; the grid is nil if there is none.
func (m *manifest) arrayAround(key string) (string, *chunkGrid) {
	for {
		key = key[:max(strings.LastIndexByte(key, '/'), 0)]
		if chunks := m.arrays[key]; chunks != nil || key == "" {
			return key, chunks
		}
	}
}

// chunkGrid numbers an array's chunks in row-major order.
type chunkGrid struct {
	counts []int64
	total  int64
	keys   grid.KeyEncoding
}

func parseChunkGrid(zarray []byte) (*chunkGrid, error) {
	document, err := jsondoc.ParseObject(zarray)
	if err != nil {
		return nil, err
	}
	shape, axes, keys, err := grid.ParseV2(document)
	if err != nil {
		return nil, err
	}
	g := &chunkGrid{total: 1, keys: keys}
	for axis, length := range shape {
		count := axes[axis].Count(length)
		if count > 0 && g.total > math.MaxInt64/2/count {
			return nil, fmt.Errorf("the shape %v has too many chunks to number", shape)
		}
		g.counts, g.total = append(g.counts, count), g.total*count
	}
	return g, nil
}

func (g *chunkGrid) number(name string) (number int64, ok bool) {
	position, ok := g.keys.Parse(name, len(g.counts))
	for axis, index := range position {
		if index >= g.counts[axis] {
			return 0, false
		}
		number = number*g.counts[axis] + index
	}
	return number, ok
}

func (g *chunkGrid) name(number int64) string {
	position := make([]int64, len(g.counts))
	for axis, count := range slices.Backward(g.counts) {
		position[axis], number = number%count, number/count
	}
	return g.keys.Key(position)
}
