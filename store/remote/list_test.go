package remote_test

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/store/remote"
	"github.com/zarrfs/zarrfs/store/storetest"
)

type pagedBackend struct {
	remote.Backend
	keys     []string
	pageSize int
}

func (b pagedBackend) Page(_ context.Context, folder, token string) (page remote.Page, err error) {
	start, _ := strconv.Atoi(token)
	end := min(start+b.pageSize, len(b.keys))
	for _, key := range b.keys[start:end] {
		page.Add(folder+"/", key)
	}
	if end < len(b.keys) {
		page.Next = strconv.Itoa(end)
	}
	return page, nil
}

func TestEachNameIsListedOnceHoweverPagesFall(t *testing.T) {
	keys := []string{"g/", "g/../", "g//", "g/a", "g/a-1", "g/a.b/", "g/a/", "g/b", "g/b.c", "g/z"}
	want := []string{"a-1", "a.b/", "a/", "b", "b.c", "z"}
	for size := 1; size <= len(keys); size++ {
		s := remote.New(pagedBackend{keys: keys, pageSize: size}, &remote.Policy{Timeout: time.Minute, Log: zap.NewNop()})
		if got := storetest.Names(t, s, "g"); !slices.Equal(got, want) {
			t.Errorf("with pages of %d: %q, want %q", size, got, want)
		}
	}
}
