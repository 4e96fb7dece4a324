package reference

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go"
)

// partition is one Parquet file, less the empty rows that pad it.
type partition struct {
	pool
	rows   []row
	remote bool
}

// noChunk is the row of an absent chunk.
var noChunk = row{length: wholeTarget}

func (p *partition) find(i int64) (reference, bool) {
	if i >= int64(len(p.rows)) || p.rows[i] == noChunk {
		return reference{}, false
	}
	return p.reference(p.rows[i]), true
}

func (p *partition) bytes() int64 {
	return p.pool.bytes() + int64(cap(p.rows)*int(unsafe.Sizeof(row{})))
}

func parsePartition(r io.Reader) (p *partition, err error) {
	// The Parquet library panics on some damaged files.
	defer func() {
		if cause := recover(); cause != nil {
			p, err = nil, fmt.Errorf("damaged Parquet: %v", cause)
		}
	}()
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	if err := checkBounds(data); err != nil {
		return nil, fmt.Errorf("damaged Parquet: %w", err)
	}
	f, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	p = &partition{}
	if err := p.read(f); err != nil {
		return nil, err
	}
	p.numbers, p.remote = nil, slices.ContainsFunc(p.urls, isRemote)
	return p, nil
}

// read goes a column at a time. Writers leave out a column that holds nothing but nulls.
func (p *partition) read(f *parquet.File) error {
	hasPaths, err := eachValue(f, "path", func(i int, v parquet.Value) error {
		if v.Kind() != parquet.ByteArray || len(v.ByteArray()) == 0 {
			return errors.New("not a URL")
		}
		p.set(i, row{url: p.addURL(v.ByteArray()), offset: -1, length: -1})
		return nil
	})
	if err != nil {
		return err
	}
	if err := p.readCounts(f, "offset", func(r *row) *int64 { return &r.offset }); err != nil {
		return err
	}
	if err := p.readCounts(f, "size", func(r *row) *int64 { return &r.length }); err != nil {
		return err
	}
	hasRaw, err := eachValue(f, "raw", func(i int, v parquet.Value) error {
		if v.Kind() != parquet.ByteArray {
			return errors.New("not bytes")
		}
		p.set(i, p.addInline(v.ByteArray()))
		return nil
	})
	if err != nil {
		return err
	}
	if !hasPaths && !hasRaw {
		return errors.New(`there is no column "path" or "raw"`)
	}
	return p.settleRanges()
}

func (p *partition) set(i int, r row) {
	for len(p.rows) <= i {
		p.rows = append(p.rows, noChunk)
	}
	p.rows[i] = r
}

func (p *partition) readCounts(f *parquet.File, column string, field func(*row) *int64) error {
	_, err := eachValue(f, column, func(i int, v parquet.Value) error {
		switch {
		case i >= len(p.rows) || p.rows[i].url == 0:
		case v.Kind() == parquet.Int64:
			*field(&p.rows[i]) = v.Int64()
		case v.Kind() == parquet.Int32:
			*field(&p.rows[i]) = int64(v.Int32())
		default:
			return errors.New("not an integer")
		}
		return nil
	})
	return err
}

func (p *partition) settleRanges() error {
	for i, r := range p.rows {
		switch {
		case r.url == 0:
		case r.offset < 0 || r.length < 0 || r.length > math.MaxInt64-r.offset:
			return fmt.Errorf("row %d has no valid offset and size", i)
		case r.offset == 0 && r.length == 0:
			p.rows[i].length = wholeTarget
		}
	}
	return nil
}

// eachValue visits the rows where a column is not null.
func eachValue(f *parquet.File, name string, visit func(row int, v parquet.Value) error) (exists bool, err error) {
	column, exists := f.Schema().Lookup(name)
	if !exists {
		return false, nil
	}
	w := &valueVisitor{visit: visit}
	for _, group := range f.RowGroups() {
		values := parquet.NewColumnChunkValueReader(group.ColumnChunks()[column.ColumnIndex])
		_, err := parquet.CopyValues(w, values)
		if err = errors.Join(err, values.Close()); err != nil {
			return true, fmt.Errorf("column %q, row %d: %w", name, w.row, err)
		}
	}
	if int64(w.row) != f.NumRows() {
		return true, fmt.Errorf("column %q has %d rows, not %d", name, w.row, f.NumRows())
	}
	return true, nil
}

type valueVisitor struct {
	visit func(row int, v parquet.Value) error
	row   int
}

func (w *valueVisitor) WriteValues(values []parquet.Value) (int, error) {
	for i, v := range values {
		if !v.IsNull() {
			if err := w.visit(w.row, v); err != nil {
				return i, err
			}
		}
		w.row++
	}
	return len(values), nil
}
