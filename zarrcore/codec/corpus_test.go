package codec

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// TestCorpus decodes the published vectors of c-blosc and numcodecs.
func TestCorpus(t *testing.T) {
	if os.Getenv("ZARRFS_CORPUS") == "" {
		t.Skip("ZARRFS_CORPUS does not name a folder of other projects' vectors")
	}
	folder := filepath.Join(os.Getenv("ZARRFS_CORPUS"), "_codecs")
	rows := strings.Split(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(folder, "expected.tsv"))))), "\n")
	for _, row := range rows[1:] {
		fields := strings.Split(row, "\t")
		name, config, descr, size, sum := fields[0], fields[1], fields[2], must(strconv.Atoi(fields[3])), fields[4]
		stored, element := must(os.ReadFile(filepath.Join(folder, name))), must(dtype.ParseV2(descr))
		// The sums are of bytes in their stored order.
		c, err := NewV2(nil, parse(config), "C", element.WithEndian(false), 1)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		length := int64(size / element.Size)
		if element.Variable() {
			length = int64(littleEndian(stored[:4]))
		}
		got, err := decode(c, stored, length)
		if hash := sha256.Sum256(got); err != nil || !bytes.Equal(hash[:], must(hex.DecodeString(sum))) {
			t.Errorf("%s: wrong bytes, error %v", name, err)
		}
	}
}
