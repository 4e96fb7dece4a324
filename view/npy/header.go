package npy

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	magic = "\x93NUMPY"
	// alignment is that of the data, which lets programs map the file.
	alignment = 64
)

// header uses the oldest version of the format that can hold the description: 2 has a longer length, and 3 UTF-8.
func header(descr any, shape []int64, columnMajor bool) []byte {
	order := "False"
	if columnMajor {
		order = "True"
	}
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }", literal(descr), order, literal(shape))
	version, lengthBytes := byte(1), 2
	switch {
	case utf8.RuneCountInString(text) != len(text):
		version, lengthBytes = 3, 4
	case len(text)+alignment > math.MaxUint16:
		version, lengthBytes = 2, 4
	}
	head := append([]byte(magic), version, 0)
	unpadded := len(head) + lengthBytes + len(text) + len("\n")
	text += strings.Repeat(" ", (alignment-unpadded%alignment)%alignment) + "\n"
	head = append(head, binary.LittleEndian.AppendUint32(nil, uint32(len(text)))[:lengthBytes]...)
	return append(head, text...)
}

// literal writes a shape, or what dtype.Type.NumPy returns, as Python does.
func literal(v any) string {
	switch v := v.(type) {
	case []int64:
		return tuple(v)
	case []any:
		fields := make([]string, len(v))
		for i, field := range v {
			parts, _ := field.([]any)
			fields[i] = tuple(parts)
		}
		return "[" + strings.Join(fields, ", ") + "]"
	case string:
		// Python reads every escape that Go writes.
		quoted := strconv.Quote(v)
		return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + "'"
	}
	return fmt.Sprint(v)
}

func tuple[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = literal(item)
	}
	if len(items) == 1 {
		return "(" + texts[0] + ",)"
	}
	return "(" + strings.Join(texts, ", ") + ")"
}
