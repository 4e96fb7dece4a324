package keytable

import (
	"maps"
	"testing"
)

func TestTable(t *testing.T) {
	var table Table[int]
	for i, key := range []string{"a/1", "b", "a/0/x", "a.b", "a0/y", "b/hidden", "a/1", "../up", "a/0/y"} {
		table.Add([]byte(key), i)
	}
	table.Seal()
	if value, found := table.Find("a/1"); !found || value != 6 || table.Len() != 8 || len(maps.Collect(table.All())) != 8 {
		t.Errorf("the repeated key has the value %d, among %d keys", value, table.Len())
	}
	if _, found := table.Find("a"); found {
		t.Error("a folder passed for a key")
	}
	for folder, want := range map[string]map[string]bool{
		"":    {"a": true, "a.b": false, "a0": true, "b": false},
		"a":   {"0": true, "1": false},
		"a/0": {"x": false, "y": false},
		"c":   {},
	} {
		if got := maps.Collect(table.List(folder)); !maps.Equal(got, want) {
			t.Errorf("%q lists %v, want %v", folder, got, want)
		}
	}
}
