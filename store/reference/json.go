package reference

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/target"
)

// OpenJSON reads the reference file at a key of holder, which the caller keeps open and closes.
// The file may be compressed with gzip or zstd.
func OpenJSON(ctx context.Context, holder store.Store, key string, targets target.Resolver) (store.Store, error) {
	c := &jsonCatalogue{}
	c.file = newResident(holder, key, inflating(allowance.FromContext(ctx), MaxFileBytes, c.parse))
	if _, err := c.table(ctx); err != nil {
		return nil, err
	}
	return &referenceStore{c, holder, target.NewReader(targets)}, nil
}

type jsonCatalogue struct {
	file   resident[*table]
	remote atomic.Bool
}

func (c *jsonCatalogue) table(ctx context.Context) (*table, error) {
	t, err := c.file.content(ctx)
	if err != nil {
		return nil, fmt.Errorf("reference file: %w", target.NotAbsence(err))
	}
	return t, nil
}

func (c *jsonCatalogue) find(ctx context.Context, key string) (reference, bool, error) {
	t, err := c.table(ctx)
	if err != nil {
		return reference{}, false, err
	}
	r, found := t.find(key)
	return r, found, nil
}

func (c *jsonCatalogue) list(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		t, err := c.table(ctx)
		if err != nil {
			yield(store.Entry{}, err)
			return
		}
		t.list(folder)(func(entry store.Entry) bool { return yield(entry, nil) })
	}
}

func (c *jsonCatalogue) hasRemoteTargets() bool { return c.remote.Load() }

func (c *jsonCatalogue) parse(r io.Reader) (*table, error) {
	p := &jsonParser{scanner: newScanner(r), templates: map[string]string{}}
	if err := p.document(p.member); err != nil {
		return nil, err
	}
	t, err := p.result()
	if err != nil {
		return nil, err
	}
	t.seal()
	c.remote.Store(slices.ContainsFunc(t.urls, isRemote))
	return t, nil
}

// jsonParser reads both versions in one pass, since "version" may be the last member.
type jsonParser struct {
	*scanner
	// Version 0 has its keys at the top, and version 1 under "refs".
	top, refs table
	nested    bool
	templates map[string]string
	// stray is a member that version 0 cannot have, and that version 1 passes over.
	stray error
}

func (p *jsonParser) member(name []byte) {
	switch key, first := string(name), p.peek(); {
	case key == "version":
		version := string(bytes.TrimSuffix(bytes.Trim(p.value(), `"`), []byte(".0")))
		p.nested = p.nested || version == "1"
		if version != "0" && version != "1" && p.err == nil {
			p.err = fmt.Errorf("version %.20s is not supported; versions 0 and 1 are", version)
		}
	case key == "refs" && first == '{':
		p.nested = true
		p.object(func(key []byte) { p.entry(&p.refs, key) })
	case key == "templates" && first == '{':
		p.object(func(name []byte) { p.templates[string(name)] = string(p.text()) })
	case key == "gen" && first == '[':
		p.list(func() {
			p.err = errors.New(`a "gen" section is not supported; write its references out under "refs"`)
		})
	case first == '"' || first == '[' || first == '{':
		p.entry(&p.top, name)
	default:
		p.value()
		p.stray = fmt.Errorf("not kerchunk references: the member %q is neither text nor a list", name)
	}
}

func (p *jsonParser) result() (*table, error) {
	if !p.nested {
		t := p.top
		return &t, p.stray
	}
	t := p.refs
	for i, url := range t.urls {
		var err error
		if t.urls[i], err = expand(url, p.templates); err != nil {
			return nil, err
		}
	}
	return &t, nil
}

func (p *jsonParser) entry(t *table, key []byte) {
	if p.err != nil {
		return
	}
	switch p.peek() {
	case '[':
		t.add(key, p.targetRow(t))
	case '"':
		t.add(key, t.addInline(p.inline()))
	case '{':
		t.add(key, t.addInline(p.value()))
	default:
		p.fail("expected text, an object, [URL] or [URL, OFFSET, LENGTH]")
	}
	if p.err != nil {
		p.err = fmt.Errorf("key %q: %w", key, p.err)
	}
}

func (p *jsonParser) inline() []byte {
	text, encoded := bytes.CutPrefix(p.text(), []byte("base64:"))
	if !encoded {
		return text
	}
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		p.err = err
	}
	return data
}

func (p *jsonParser) targetRow(t *table) row {
	p.expect('[')
	if p.peek() != '"' {
		p.fail("expected the target's URL")
	}
	url := p.text()
	if len(url) == 0 {
		p.fail("the target's URL is empty")
	}
	r := row{url: t.addURL(url), length: wholeTarget}
	if p.accept(',') {
		r.offset = p.count()
		p.expect(',')
		r.length = p.count()
	}
	p.expect(']')
	return r
}
