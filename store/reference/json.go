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
	"strconv"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/target"
)

// OpenJSON reads the reference file at a key of holder, which the caller keeps open and closes.
// The file may be compressed with gzip or zstd.
func OpenJSON(ctx context.Context, holder store.Store, key string, targets target.Resolver) (store.Store, error) {
	c := &jsonCatalogue{}
	budget := allowance.FromContext(ctx)
	c.file = newResident(budget, holder, key, inflating(budget, MaxFileBytes, c.parse), (*table).bytes)
	if _, err := c.table(ctx); err != nil {
		return nil, err
	}
	return &referenceStore{c, holder, target.NewReader(targets)}, nil
}

type jsonCatalogue struct {
	file   resident[table]
	remote atomic.Bool
}

func (c *jsonCatalogue) table(ctx context.Context) (*parsed[*table], error) {
	t, err := c.file.current(ctx)
	if err != nil {
		return nil, fmt.Errorf("reference file: %w", store.NotAbsence(err))
	}
	return t, nil
}

func (c *jsonCatalogue) find(ctx context.Context, key string) (reference, bool, error) {
	t, err := c.table(ctx)
	if err != nil {
		return reference{}, false, err
	}
	r, found := t.content.find(key)
	r.written = t.info.Written
	return r, found, nil
}

func (c *jsonCatalogue) list(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		t, err := c.table(ctx)
		if err != nil {
			yield(store.Entry{}, err)
			return
		}
		t.content.list(folder)(func(entry store.Entry) bool { return yield(entry, nil) })
	}
}

func (c *jsonCatalogue) hasRemoteTargets() bool { return c.remote.Load() }

func (c *jsonCatalogue) parse(r io.Reader) (*table, error) {
	p := &jsonParser{Scanner: jsondoc.NewScanner(r), templates: map[string]string{}}
	p.Object(p.member)
	if err := p.end(); err != nil {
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
	*jsondoc.Scanner
	// Version 0 has its keys at the top, and version 1 under "refs".
	top, refs table
	nested    bool
	templates map[string]string
	// stray is a member that version 0 cannot have, and that version 1 passes over.
	stray     error
	failedKey string
}

// end is the scanner's End, and names the key at which an error arose.
func (p *jsonParser) end() error {
	err := p.End()
	if err != nil && p.failedKey != "" {
		return fmt.Errorf("key %q: %w", p.failedKey, err)
	}
	return err
}

// count reads a whole number of at least zero. Tables of floats give those as 4096.0.
func (p *jsonParser) count() int64 {
	text := p.Raw()
	n, err := strconv.ParseUint(string(bytes.TrimSuffix(text, []byte(".0"))), 10, 62)
	if err != nil {
		p.Fail(fmt.Errorf("expected a whole number of at least 0, found %.40s", text))
	}
	return int64(n)
}

func (p *jsonParser) member(name []byte) {
	switch key, first := string(name), p.Peek(); {
	case key == "version":
		version := string(bytes.TrimSuffix(bytes.Trim(p.Raw(), `"`), []byte(".0")))
		p.nested = p.nested || version == "1"
		if version != "0" && version != "1" {
			p.Fail(fmt.Errorf("version %.20s is not supported; versions 0 and 1 are", version))
		}
	case key == "refs" && first == '{':
		p.nested = true
		p.Object(func(key []byte) { p.entry(&p.refs, key) })
	case key == "templates" && first == '{':
		p.Object(func(name []byte) { p.templates[string(name)] = string(p.Text()) })
	case key == "gen" && first == '[':
		p.List(func() {
			p.Fail(errors.New(`a "gen" section is not supported; write its references out under "refs"`))
		})
	case first == '"' || first == '[' || first == '{':
		p.entry(&p.top, name)
	default:
		p.Skip()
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
	switch p.Peek() {
	case '[':
		t.rows.Add(key, p.targetRow(t))
	case '"':
		t.rows.Add(key, t.addInline(p.inline()))
	case '{':
		t.rows.Add(key, t.addInline(p.Raw()))
	default:
		p.Expected("text, an object, [URL] or [URL, OFFSET, LENGTH]")
	}
	if p.Err() != nil {
		p.failedKey = string(key)
	}
}

func (p *jsonParser) inline() []byte {
	text, encoded := bytes.CutPrefix(p.Text(), []byte("base64:"))
	if !encoded {
		return text
	}
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		p.Fail(err)
	}
	return data
}

func (p *jsonParser) targetRow(t *table) row {
	p.Expect('[')
	if p.Peek() != '"' {
		p.Expected("the target's URL")
	}
	url := p.Text()
	if len(url) == 0 {
		p.Fail(errors.New("the target's URL is empty"))
	}
	r := row{url: t.addURL(url), length: wholeTarget}
	if p.Accept(',') {
		r.offset = p.count()
		p.Expect(',')
		r.length = p.count()
	}
	p.Expect(']')
	return r
}
