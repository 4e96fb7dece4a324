package reference

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

var errImplausible = errors.New("a count or size does not fit the file")

// checkBounds refuses a Parquet file whose counts contradict each other. The library allocates by
// them unchecked, and running out of memory cannot be recovered from.
func checkBounds(data []byte) error {
	const trailerBytes = 8
	end := len(data) - trailerBytes
	if end < 0 || !bytes.HasSuffix(data, []byte("PAR1")) {
		return errors.New("it does not end with PAR1")
	}
	start := end - int(binary.LittleEndian.Uint32(data[end:]))
	if start < 0 {
		return errImplausible
	}
	var footer format.FileMetaData
	if _, err := decodeThrift(data[start:end], &footer); err != nil {
		return fmt.Errorf("footer: %w", err)
	}
	for _, element := range footer.Schema {
		if element.NumChildren != nil && int(*element.NumChildren) > len(footer.Schema) {
			return errImplausible
		}
	}
	for _, group := range footer.RowGroups {
		for _, column := range group.Columns {
			if err := checkPages(data, &column.MetaData, group.NumRows); err != nil {
				return fmt.Errorf("column %q: %w", column.MetaData.PathInSchema, err)
			}
		}
	}
	return nil
}

func checkPages(data []byte, column *format.ColumnMetaData, rows int64) error {
	start, size := column.DataPageOffset, column.TotalCompressedSize
	if column.DictionaryPageOffset != 0 {
		start = column.DictionaryPageOffset
	}
	if start < 0 || size < 0 || size > int64(len(data))-start {
		return errImplausible
	}
	for pages := data[start : start+size]; len(pages) > 0; {
		var page format.PageHeader
		rest, err := decodeThrift(pages, &page)
		if err != nil {
			return err
		}
		if page.CompressedPageSize < 0 || int(page.CompressedPageSize) > len(rest) ||
			int64(page.UncompressedPageSize) > column.TotalUncompressedSize ||
			page.DataPageHeader != nil && int64(page.DataPageHeader.NumValues) > rows ||
			page.DataPageHeaderV2 != nil && int64(page.DataPageHeaderV2.NumValues) > rows ||
			page.DictionaryPageHeader != nil && page.DictionaryPageHeader.NumValues > page.UncompressedPageSize {
			return errImplausible
		}
		pages = rest[page.CompressedPageSize:]
	}
	return nil
}

func decodeThrift(data []byte, into any) (rest []byte, err error) {
	source := bytes.NewReader(data)
	err = thrift.NewDecoder(boundedReader{new(thrift.CompactProtocol).NewReader(source), source}).Decode(into)
	return data[len(data)-source.Len():], err
}

// boundedReader refuses a list or a string with more elements than there are bytes left.
type boundedReader struct {
	thriftReader
	source *bytes.Reader
}

// thriftReader lets the interface be embedded without hiding its method of the same name.
type thriftReader = thrift.Reader

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if int(list.Size) > r.source.Len() {
		return thrift.List{}, errImplausible
	}
	return list, err
}

func (r boundedReader) ReadBytes() ([]byte, error) {
	length, err := r.ReadLength()
	if err != nil || length > r.source.Len() {
		return nil, errImplausible
	}
	data := make([]byte, length)
	_, err = io.ReadFull(r.source, data)
	return data, err
}

func (r boundedReader) ReadString() (string, error) {
	data, err := r.ReadBytes()
	return string(data), err
}
