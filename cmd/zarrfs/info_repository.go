package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/zarrfs/zarrfs"
	"github.com/zarrfs/zarrfs/store/icechunk"
)

// repositoryText is what info says of a source that is an Icechunk repository.
func repositoryText(r zarrfs.Repository) []byte {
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
