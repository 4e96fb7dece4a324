package meta

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// Consolidated maps store keys relative to a group, such as "g/x/.zarray" or "g/x/zarr.json", to documents.
type Consolidated map[string][]byte

// ParseConsolidatedV2 reads a .zmetadata.
func ParseConsolidatedV2(zmetadata []byte) (Consolidated, error) {
	document, err := parseDocument(zmetadata)
	if err != nil {
		return nil, err
	}
	entries, ok := document.Value("metadata").(jsondoc.Object)
	if !ok {
		return nil, errors.New(`consolidated metadata needs a "metadata" object`)
	}
	consolidated := make(Consolidated, len(entries))
	for _, entry := range entries {
		consolidated.add(strings.ReplaceAll(entry.Name, `\`, "/"), entry.Value)
	}
	return consolidated, nil
}

// parseConsolidatedV3 returns nil for an empty map, which zarr-python also gives to subgroups that have children.
func parseConsolidatedV3(group jsondoc.Object) Consolidated {
	consolidated := Consolidated{}
	if consolidated.addBelow("", group); len(consolidated) == 0 {
		return nil
	}
	return consolidated
}

// addBelow takes the flat map of the specification, and maps nested in subgroups as well.
func (c Consolidated) addBelow(prefix string, group jsondoc.Object) {
	const name = "consolidated_metadata"
	for _, entry := range group.Object(name).Object("metadata") {
		if node, ok := entry.Value.(jsondoc.Object); ok {
			c.add(prefix+entry.Name+"/zarr.json", node.Without(name))
			c.addBelow(prefix+entry.Name+"/", node)
		}
	}
}

// add leaves out a key that would lead out of the group. A document may be given as its text.
func (c Consolidated) add(key string, document any) {
	if key = path.Clean(strings.TrimLeft(key, "/")); key == "." || !fs.ValidPath(key) {
		return
	}
	if text, ok := document.(string); ok {
		c[key] = []byte(text)
	} else {
		c[key] = jsondoc.Marshal(document)
	}
}
