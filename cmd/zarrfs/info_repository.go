package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/store/icechunk"
	"github.com/zarrfs/zarrfs/store/source"
)

// repositoryInfo is what info says of a source that is an Icechunk repository.
type repositoryInfo struct {
	Source string `json:"source"`
	icechunk.Description
}

func (w *wiring) describeRepositories(ctx context.Context) ([]repositoryInfo, error) {
	var locations []string
	for location := range w.snapshots.Range {
		locations = append(locations, location.(string))
	}
	slices.Sort(locations)
	repositories := make([]repositoryInfo, len(locations))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentRequests)
	for i, location := range locations {
		group.Go(func() (err error) {
			snapshot, _ := w.snapshots.Load(location)
			repositories[i].Source = source.Redact(location)
			if repositories[i].Description, err = snapshot.(*icechunk.Snapshot).Describe(ctx); err != nil {
				err = fmt.Errorf("%s: %w", repositories[i].Source, err)
			}
			return err
		})
	}
	return repositories, group.Wait()
}

func (r repositoryInfo) text() []byte {
	text := fmt.Appendf(nil, "%s  Icechunk repository  (format %d)\n", printable(r.Source), r.Format)
	add := func(label, value string) { text = fmt.Appendf(text, "  | %-10s  %s\n", label, printable(value)) }
	if r.Ref.Kind == icechunk.KindSnapshot {
		add("snapshot", r.Ref.Snapshot)
	} else {
		add("snapshot", fmt.Sprintf("%s (%s %s)", r.Ref.Snapshot, r.Ref.Kind, r.Ref.Name))
	}
	subject, _, _ := strings.Cut(r.Message, "\n")
	add("committed", r.Time.Format(time.RFC3339)+"  "+subject)
	for _, ref := range r.Refs {
		add(ref.Kind, ref.Name+"  "+ref.Snapshot)
	}
	if r.Unlisted {
		add("other refs", "unknown, since the server cannot list")
	}
	for _, place := range r.Targets {
		if place.Server != "" {
			place.Prefix += "  on " + place.Server
		}
		add("targets", place.Prefix)
	}
	if r.Error != "" {
		add("error", r.Error)
	}
	return text
}
