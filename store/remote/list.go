package remote

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// Page is part of a listing. Pages follow each other in the order of their names.
type Page struct {
	// Names are relative to the folder. Those of subfolders end in a slash.
	Names []string
	// Next is the token of the following page, or "" after the last.
	Next string
}

// Add appends a key or common prefix that a service listed under a prefix.
func (p *Page) Add(prefix, key string) {
	name, ok := strings.CutPrefix(key, prefix)
	if bare := strings.TrimSuffix(name, "/"); ok && bare != "" && bare != "." && bare != ".." && !strings.Contains(bare, "/") {
		p.Names = append(p.Names, name)
	}
}

func (s *remoteStore) List(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		var entries merger
		for token := ""; ; {
			page, err := s.page(ctx, folder, token)
			if err != nil {
				yield(store.Entry{}, scrubbed(s.backend.Locate(folder), err))
				return
			}
			for _, entry := range entries.next(page) {
				if !yield(entry, nil) {
					return
				}
			}
			if token = page.Next; token == "" {
				return
			}
		}
	}
}

func (s *remoteStore) page(ctx context.Context, folder, token string) (Page, error) {
	var page Page
	err := s.operate(ctx, folder, true, func(ctx context.Context, t *transfer) error {
		next, cancel, err := hedge(ctx, t, func(ctx context.Context) (Page, error) {
			return s.backend.Page(ctx, folder, token)
		})
		if err == nil {
			page = next
			cancel()
		}
		return err
	})
	switch {
	case token == "" && hasStatus(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound,
		http.StatusMethodNotAllowed, http.StatusNotImplemented):
		err = fmt.Errorf("%w: %w", store.ErrCannotList, err)
	case err == nil && token != "" && page.Next == token:
		err = errors.New("the server repeats a page of the listing")
	}
	return page, err
}

// merger gives each name once. A bucket may hold both the object "a" and the folder "a/", even on
// different pages, so an object is held back until the listing has passed where its folder would be.
type merger struct{ held []string }

func (m *merger) next(page Page) []store.Entry {
	names := slices.Concat(m.held, page.Names)
	slices.Sort(names)
	names = slices.Compact(names)
	m.held = nil
	entries := make([]store.Entry, 0, len(names))
	for _, name := range names {
		if folder, ok := strings.CutSuffix(name, "/"); ok {
			entries = append(entries, store.Entry{Name: folder, Folder: true})
		} else if at, shadowed := slices.BinarySearch(names, name+"/"); at == len(names) && page.Next != "" {
			m.held = append(m.held, name)
		} else if !shadowed {
			entries = append(entries, store.Entry{Name: name})
		}
	}
	return entries
}
