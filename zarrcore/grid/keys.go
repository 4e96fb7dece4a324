package grid

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// KeyEncoding turns the position of a stored chunk into its key, relative to the array.
type KeyEncoding struct {
	prefixed   bool // keys start with "c"
	separator  string
	suffix     string
	undeclared bool // the separator is a guess
}

func parseKeysV2(separator any, rank int) (KeyEncoding, error) {
	return KeyEncoding{separator: ".", undeclared: separator == nil && rank > 1}.withSeparator(separator)
}

// ParseKeys reads the chunk_key_encoding of a zarr.json. Nil stands for the default.
func ParseKeys(v any) (KeyEncoding, error) {
	keys := KeyEncoding{prefixed: true, separator: "/"}
	if v == nil {
		return keys, nil
	}
	name, configuration, err := jsondoc.Extension(v)
	if err != nil {
		return KeyEncoding{}, fmt.Errorf("chunk key encoding: %w", err)
	}
	switch name {
	case "default":
	case "v2":
		keys = KeyEncoding{separator: "."}
	case "zarrs.default_suffix":
		keys.suffix, configuration = configuration.Text("suffix"), configuration.Without("suffix")
		if strings.ContainsAny(keys.suffix, "/\\\x00") {
			return KeyEncoding{}, fmt.Errorf("the chunk key suffix %q is not part of a file name", keys.suffix)
		}
	default:
		return KeyEncoding{}, fmt.Errorf(`the chunk key encoding %q is not supported; rewrite the array with "default" or "v2"`, name)
	}
	if unknown := configuration.Without("separator"); len(unknown) > 0 {
		return KeyEncoding{}, fmt.Errorf("the option %q of the chunk key encoding is not supported; rewrite the array without it", unknown[0].Name)
	}
	return keys.withSeparator(configuration.Scalar("separator"))
}

func (k KeyEncoding) withSeparator(v any) (KeyEncoding, error) {
	switch v {
	case nil:
	case ".":
		k.separator = "."
	case "/":
		k.separator = "/"
	default:
		return KeyEncoding{}, fmt.Errorf(`the separator of chunk keys is %s, where "." or "/" is expected`, jsondoc.Brief(v))
	}
	return k, nil
}

// Key is the key of the chunk at a position.
func (k KeyEncoding) Key(position []int64) string {
	key := make([]byte, 0, 64)
	if k.prefixed {
		key = append(key, 'c')
	} else if len(position) == 0 {
		key = append(key, '0')
	}
	for _, index := range position {
		if len(key) > 0 {
			key = append(key, k.separator...)
		}
		key = strconv.AppendInt(key, index, 10)
	}
	return string(append(key, k.suffix...))
}

// Parse is the inverse of Key. It takes no other spelling of a position.
func (k KeyEncoding) Parse(key string, rank int) ([]int64, bool) {
	parts := strings.Split(strings.TrimSuffix(key, k.suffix), k.separator)
	if len(parts) < rank {
		return nil, false
	}
	position := make([]int64, rank)
	for i, part := range parts[len(parts)-rank:] {
		index, _ := strconv.ParseUint(part, 10, 63)
		position[i] = int64(index)
	}
	if k.Key(position) != key {
		return nil, false
	}
	return position, true
}

// Alternative is the other encoding that the chunks may have, where v2 metadata does not name a separator.
func (k KeyEncoding) Alternative() (KeyEncoding, bool) {
	if !k.undeclared {
		return KeyEncoding{}, false
	}
	return KeyEncoding{separator: "/"}, true
}
