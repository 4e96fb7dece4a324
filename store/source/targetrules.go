package source

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// prefix is the start of the targets that a flag applies to.
type prefix string

// parsePrefix completes a host's name with a slash, so that it does not match longer names.
func parsePrefix(text string) prefix {
	match := schemePrefix.FindStringSubmatch(text)
	if match == nil {
		return prefix(text)
	}
	scheme, rest := strings.ToLower(match[1]), text[len(match[0]):]
	if scheme == "file" {
		return prefix("/" + strings.TrimPrefix(strings.TrimPrefix(rest, "localhost/"), "/"))
	}
	if rest != "" && !strings.Contains(rest, "/") {
		rest += "/"
	}
	return prefix(cmp.Or(schemeAliases[scheme], scheme) + "://" + rest)
}

// cut returns the rest of a target that starts with the prefix, which the user may have escaped or not.
func (p prefix) cut(name targetName) (rest string, found bool) {
	if rest, found = strings.CutPrefix(name.String(), string(p)); !found {
		rest, found = strings.CutPrefix(name.String(), unescape(string(p)))
	}
	return rest, found
}

// targetMap is one --map-target.
type targetMap struct {
	from prefix
	// to is the place that the user chose. If the user named no place, it is nil, and the target's
	// start is only respelled.
	to        *location
	respelled prefix
	// folder says that a slash belongs between the new place and the rest of the target.
	folder bool
}

func parseTargetMap(text string) (targetMap, error) {
	// A prefix may itself hold "=", as in year=2020/, so one that follows a slash counts first.
	beforeQuery, _, _ := strings.Cut(text, "?")
	split := strings.Index(beforeQuery, "/=") + 1
	if split == 0 {
		split = strings.Index(text, "=")
	}
	if split < 0 || split == len(text)-1 {
		return targetMap{}, errors.New("write it as OLD=NEW, as in s3://bucket/=/data/copy/")
	}
	from, to := text[:split], text[split+1:]
	m := targetMap{from: parsePrefix(from), respelled: parsePrefix(to)}
	m.folder = from == "" || strings.HasSuffix(string(m.from), "/") || strings.HasSuffix(to, "/")
	if m.from == m.respelled || strings.HasSuffix(string(m.respelled), "://") {
		return m, nil
	}
	if to == "file://" {
		to = "/"
	}
	at, err := parseLocation(to)
	m.to = &at
	return m, err
}

// targetRules is what the user has said about the targets of references.
type targetRules struct {
	maps    []targetMap // the longest prefix first
	trusted []prefix
}

func parseTargetRules(maps, trusted []string) (rules targetRules, err error) {
	for _, text := range maps {
		m, err := parseTargetMap(text)
		if err != nil {
			return rules, fmt.Errorf("--map-target: %w", err)
		}
		rules.maps = append(rules.maps, m)
	}
	slices.SortStableFunc(rules.maps, func(a, b targetMap) int { return cmp.Compare(len(b.from), len(a.from)) })
	for _, text := range trusted {
		if !schemePrefix.MatchString(text) && !filepath.IsAbs(text) {
			return rules, fmt.Errorf("--trust-target %q: give the start of a URL or of an absolute path, as in s3://bucket/", Redact(text))
		}
		rules.trusted = append(rules.trusted, parsePrefix(text))
	}
	return rules, nil
}

// mapOf returns the map that applies to a target, or nil, and what follows its prefix.
func (r targetRules) mapOf(name targetName, hasScheme bool) (m *targetMap, rest string) {
	for i, m := range r.maps {
		if rest, found := m.from.cut(name); found && (m.from != "" || !hasScheme) {
			return &r.maps[i], rest
		}
	}
	return nil, ""
}

// mapsAway reports whether any map leads across a network.
func (r targetRules) mapsAway() bool {
	return slices.ContainsFunc(r.maps, func(m targetMap) bool { return strings.Contains(string(m.respelled), "://") })
}

// trusts refuses a path with "..", by which a server might be led out of the prefix.
func (r targetRules) trusts(name targetName) bool {
	return store.CheckKey(name.path) == nil && slices.ContainsFunc(r.trusted, func(p prefix) bool {
		_, found := p.cut(name)
		return found
	})
}
