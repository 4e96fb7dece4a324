package meta

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io/fs"
	"path"
	"strings"
	"unsafe"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/internal/keytable"
)

const consolidatedMember = "consolidated_metadata"

// Consolidated maps store keys relative to a group, such as "g/x/.zarray" or "g/x/zarr.json", to documents.
// These stay text, and equal ones are kept once, so it takes little more than its source and often far less.
type Consolidated struct {
	keys      keytable.Table[uint32]
	documents [][]byte
	textBytes int
}

// Len is the number of keys.
func (c *Consolidated) Len() int { return c.keys.Len() }

// Document gives the text under a key.
func (c *Consolidated) Document(key string) ([]byte, bool) {
	number, found := c.keys.Find(key)
	if !found {
		return nil, false
	}
	return c.documents[number], true
}

// Children gives the names of the folders in a folder.
func (c *Consolidated) Children(folder string) (names []string) {
	for name, isFolder := range c.keys.List(folder) {
		if isFolder {
			names = append(names, name)
		}
	}
	return names
}

// Knows reports whether any key lies below a folder.
func (c *Consolidated) Knows(folder string) bool {
	for range c.keys.List(folder) {
		return true
	}
	return false
}

// Footprint is how many bytes of memory it keeps alive.
func (c *Consolidated) Footprint() int64 {
	return c.keys.Footprint() + int64(c.textBytes+cap(c.documents)*int(unsafe.Sizeof(c.documents)))
}

// ParseConsolidatedV2 reads a .zmetadata, which the result may keep.
func ParseConsolidatedV2(zmetadata []byte) (*Consolidated, error) {
	c, s, found := newConsolidator(), jsondoc.Scan(zmetadata), false
	inMember(s, "metadata", func() {
		found = true
		s.Object(func(key []byte) {
			if name := strings.ReplaceAll(string(key), `\`, "/"); s.Peek() == '"' {
				c.add(name, s.Text()) // A document may be given as its text.
			} else {
				c.add(name, s.Raw())
			}
		})
	})
	if err := s.End(); err != nil {
		return nil, err
	} else if !found {
		return nil, errors.New(`consolidated metadata needs a "metadata" object`)
	}
	return c.finish(zmetadata), nil
}

// ParseConsolidatedV3 reads what a group's zarr.json, which the result may keep, records of the nodes below it.
// That may be nothing even if there are some: zarr-python gives subgroups an empty map.
func ParseConsolidatedV3(zarrJSON []byte) (*Consolidated, error) {
	c, s := newConsolidator(), jsondoc.Scan(zarrJSON)
	c.addBelow("", s)
	if err := s.End(); err != nil {
		return nil, err
	}
	return c.finish(zarrJSON), nil
}

// inMember consumes an object, and lets read consume the member of a name if that is an object too.
func inMember(s *jsondoc.Scanner, name string, read func()) {
	s.Object(func(member []byte) {
		if string(member) == name && s.Peek() == '{' {
			read()
		} else {
			s.Skip()
		}
	})
}

type consolidator struct {
	Consolidated
	seed    maphash.Seed
	numbers map[uint64]uint32 // of the documents, by their hashes
}

func newConsolidator() *consolidator {
	return &consolidator{seed: maphash.MakeSeed(), numbers: map[uint64]uint32{}}
}

// addBelow takes the flat map of the specification, and maps nested in subgroups as well.
func (c *consolidator) addBelow(prefix string, group *jsondoc.Scanner) {
	inMember(group, consolidatedMember, func() {
		inMember(group, "metadata", func() {
			group.Object(func(name []byte) {
				if node := group.Raw(); bytes.HasPrefix(node, []byte("{")) {
					folder := prefix + string(name) + "/"
					if c.add(folder+"zarr.json", node); bytes.Contains(node, []byte(consolidatedMember)) {
						c.addBelow(folder, jsondoc.Scan(node))
					}
				}
			})
		})
	})
}

// add leaves out a key that would lead out of the group.
func (c *consolidator) add(key string, document []byte) {
	if key = path.Clean(strings.TrimLeft(key, "/")); key == "." || !fs.ValidPath(key) {
		return
	}
	sum := maphash.Bytes(c.seed, document)
	number, known := c.numbers[sum]
	if !known || !bytes.Equal(c.documents[number], document) {
		number = uint32(len(c.documents))
		c.numbers[sum], c.documents, c.textBytes = number, append(c.documents, document), c.textBytes+len(document)
	}
	c.keys.Add([]byte(key), number)
}

// finish lets go of the source, into which the documents point, if they are less than half of it.
func (c *consolidator) finish(source []byte) *Consolidated {
	c.keys.Seal()
	if c.textBytes < len(source)/2 {
		for i, document := range c.documents {
			c.documents[i] = bytes.Clone(document)
		}
	} else {
		c.textBytes = len(source)
	}
	return new(c.Consolidated)
}
