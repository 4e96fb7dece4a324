package icechunk

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

// Description is what there is to say of a snapshot and its repository.
type Description struct {
	Format int `json:"format"`
	// Ref is the name that the snapshot was reached by.
	Ref     Ref       `json:"ref"`
	Time    time.Time `json:"time"`
	Message string    `json:"message"`
	// Refs is the branches, and then the tags. If Unlisted is set, there may be others.
	Refs     []Ref   `json:"refs"`
	Unlisted bool    `json:"unlisted,omitzero"`
	Targets  []Place `json:"targets,omitzero"`
	// Error says why the configuration, and so Targets, cannot be read.
	Error string `json:"error,omitzero"`
}

// Place is where the repository says that virtual chunks may be, without any secrets.
type Place struct {
	Prefix string `json:"prefix"`
	Server string `json:"server,omitzero"`
}

// Describe reads the repository's refs again, and returns them with the snapshot's time and message.
func (s *Snapshot) Describe(ctx context.Context) (Description, error) {
	r, d := s.repository, Description{Ref: s.ref}
	h, err := r.hierarchy(ctx, s.id)
	if err != nil {
		return d, err
	}
	if err := catch(func() {
		d.Time, d.Message = time.UnixMicro(int64(h.root.Uint(snapshotTime, 8))).UTC(), string(h.root.Bytes(snapshotMessage, maxSettingBytes))
	}); err != nil {
		return d, snapshotFile.blame(s.id, err)
	}
	settings := r.config.Load()
	if settings.err != nil {
		d.Error = settings.err.Error()
	}
	for _, container := range settings.containers {
		d.Targets = append(d.Targets, Place{store.Redact(container.Prefix), store.Redact(container.Endpoint)})
	}
	slices.SortFunc(d.Targets, func(a, b Place) int { return strings.Compare(a.Prefix, b.Prefix) })
	table, err := r.readRefs(ctx)
	if err != nil {
		return d, err
	}
	d.Format = table.format()
	d.Refs, err = table.all(ctx)
	if d.Unlisted = errors.Is(err, store.ErrCannotList); !d.Unlisted && err != nil {
		return d, err
	}
	if d.Unlisted && s.ref.Kind != KindSnapshot && (s.ref.Kind != KindBranch || s.ref.Name != mainBranch) {
		d.Refs = append(d.Refs, s.ref)
	}
	sortRefs(d.Refs)
	return d, nil
}
