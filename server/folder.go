package server

import (
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/zarrfs/zarrfs"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view"
)

// The page's title must not begin like Apache's, "Index of". GDAL would take the page for a full list of what exists, and would
// then not open a selection. The page links only to the folder's members and its parent, since fsspec and wget follow every link.
//
//go:embed folder.html
var folderHTML string

var folderTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("folder").Parse(folderHTML)) })

const (
	// namesAtOnce are held while a page is written. A folder of chunks may have any number.
	namesAtOnce = 256
	// Further attributes, and the rest of a long one, are left to the metadata file.
	shownAttributes, shownCharacters = 200, 2000
)

// folderPage is what the template shows. It escapes all of it.
type folderPage struct {
	Path       string
	About      view.About
	Attributes iter.Seq2[string, string]
	Links      iter.Seq[link]
}

type link struct{ Name, Address string }

func linkTo(name string, folder bool) link {
	// A colon would make the start of a name a scheme.
	l := link{name, strings.ReplaceAll(url.PathEscape(name), ":", "%3A")}
	if folder {
		l.Name, l.Address = l.Name+"/", l.Address+"/"
	}
	return l
}

func (h *handler) serveFolder(w http.ResponseWriter, r *http.Request, name string, folder *zarrfs.File) {
	page := folderPage{Path: "/"}
	if name != "." {
		page.Path += name + "/"
	}
	// The first names are read before the status is sent, so that most failures can be told as such.
	entries, err := folder.ReadDir(namesAtOnce)
	if err == nil || errors.Is(err, io.EOF) {
		page.About, err = h.files.View().About(r.Context(), strings.Trim(page.Path, "/"))
	}
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if r.Method == http.MethodHead {
		return
	}
	if len(page.About.Attributes) > 0 {
		page.Attributes = attributesAsText(page.About.Attributes)
	}
	page.Links = func(yield func(link) bool) {
		if name == "." && !yield(linkTo(zarrfs.StatusDirectory, true)) {
			return
		}
		for ; err == nil; entries, err = folder.ReadDir(namesAtOnce) {
			for _, entry := range entries {
				if !yield(linkTo(entry.Name(), entry.IsDir())) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			// A page has no stated length, so a listing that was cut short would pass for a whole one.
			connectionOf(r).resetOnClose()
			panic(http.ErrAbortHandler)
		}
	}
	_ = folderTemplate().Execute(w, page) // It fails only if the client has left.
}

func attributesAsText(attributes jsondoc.Object) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, member := range attributes[:min(len(attributes), shownAttributes)] {
			if !yield(jsondoc.Shorten(member.Name, shownCharacters), member.Excerpt(shownCharacters)) {
				return
			}
		}
		if more := len(attributes) - shownAttributes; more > 0 {
			yield("…", fmt.Sprintf("and %d more", more))
		}
	}
}
