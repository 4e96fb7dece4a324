package conventions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

const nodesInFlight = 64

// Reader reads the models for one file. It asks the tree for each node once. It is not for concurrent use.
type Reader struct {
	// InFlight is how many nodes are asked for at once. A caller that runs many readers side by side lowers it.
	InFlight int

	tree   tree.Tree
	record func(Input)
	nodes  map[string]*tree.Node // nil for one that is absent
	// described has the models of companions, which the variables of a group share.
	described map[string]*Model
	problems  []ArrayProblem
}

// ArrayProblem is a problem, with the path of the first array that had it.
type ArrayProblem struct {
	Problem
	Path string
}

// Problems are those of the models read so far, up to a number that keeps a log readable.
func (r *Reader) Problems() []ArrayProblem { return r.problems }

func (r *Reader) noteProblems(s *subject) {
	const most = 20
	for _, p := range s.Problems {
		if len(r.problems) < most && !slices.ContainsFunc(r.problems, func(known ArrayProblem) bool { return known.Problem == p }) {
			r.problems = append(r.problems, ArrayProblem{p, s.Path})
		}
	}
}

// describe is Describe, once for each array.
func (r *Reader) describe(array Member) *Model {
	if r.described[array.Path] == nil {
		r.described[array.Path] = Describe(&array.Array.Description)
	}
	return r.described[array.Path]
}

// Input is something that a model was read from, or whose absence it rests on.
type Input struct {
	Path string
	// Fingerprint changes with the content. Footprint is about how many bytes of it a model may keep alive.
	Fingerprint uint64
	Footprint   int64
	Absent      bool
	Expires     time.Time
}

// NewReader makes a reader that tells record of each input, in an order that depends only on the store's content.
func NewReader(t tree.Tree, record func(Input)) *Reader {
	return &Reader{InFlight: nodesInFlight, tree: t, record: record, nodes: map[string]*tree.Node{}, described: map[string]*Model{}}
}

// Tree is for inputs other than nodes, which must then be given to Record.
func (r *Reader) Tree() tree.Tree { return r.tree }

// Record notes an input other than a node.
func (r *Reader) Record(input Input) { r.record(input) }

// Member is a node with its path.
type Member struct {
	*tree.Node
	Path string
}

// Nodes fetches nodes in parallel. Those that do not exist are nil.
func (r *Reader) Nodes(ctx context.Context, paths ...string) ([]*tree.Node, error) {
	nodes, absences := make([]*tree.Node, len(paths)), make([]error, len(paths))
	var unknown []int
	for i, at := range paths {
		if _, known := r.nodes[at]; !known {
			unknown = append(unknown, i)
		}
	}
	err := r.each(ctx, unknown, func(ctx context.Context, i int) (err error) {
		if nodes[i], err = r.tree.Node(ctx, paths[i]); errors.Is(err, fs.ErrNotExist) {
			absences[i], err = err, nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, at := range paths {
		if _, known := r.nodes[at]; !known {
			r.nodes[at] = nodes[i]
			if n := nodes[i]; n != nil {
				r.record(Input{Path: at, Fingerprint: n.Fingerprint, Footprint: n.Footprint, Expires: n.Expires})
			} else if absent, ok := errors.AsType[*tree.AbsentError](absences[i]); ok {
				r.record(Input{Path: at, Absent: true, Expires: absent.Expires})
			}
		}
		nodes[i] = r.nodes[at]
	}
	return nodes, nil
}

// each stops at the first error. It starts no goroutine for work that is done one at a time, since most nodes are in
// memory, and a goroutine then costs far more than the work.
func (r *Reader) each(ctx context.Context, items []int, visit func(context.Context, int) error) error {
	if min(r.InFlight, len(items)) <= 1 {
		for _, i := range items {
			if err := visit(ctx, i); err != nil {
				return err
			}
		}
		return nil
	}
	visits, ctx := errgroup.WithContext(ctx)
	visits.SetLimit(r.InFlight)
	for _, i := range items {
		visits.Go(cache.Guarded(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return visit(ctx, i)
		}))
	}
	return visits.Wait()
}

// subject is an array whose model is being read.
type subject struct {
	*Model
	Member
	// ancestors are the groups and folders above the array, its parent first.
	ancestors []Member
}

// Read reads the model of a readable array. It fails only where the store does; what is wrong with the metadata is
// in the model's Problems.
func (r *Reader) Read(ctx context.Context, array Member) (*Model, error) {
	return r.read(ctx, array, func(context.Context, *subject) (bool, error) { return true, nil })
}

// ReadStated is Read with fewer requests, for comparing many arrays. It finds their companions only if their place
// may depend on those.
func (r *Reader) ReadStated(ctx context.Context, array Member) (*Model, error) {
	return r.read(ctx, array, r.statesPlace)
}

func (r *Reader) read(ctx context.Context, array Member, needsCompanions func(context.Context, *subject) (bool, error)) (*Model, error) {
	s := &subject{Model: ownModel(&array.Array.Description), Member: array}
	above := ancestry(array.Path)
	nodes, err := r.Nodes(ctx, above...)
	if err != nil {
		return nil, err
	}
	for i, node := range nodes {
		if node != nil {
			s.ancestors = append(s.ancestors, Member{node, above[i]})
		}
	}
	if err := r.readImage(ctx, s); err != nil {
		return nil, err
	}
	needed, err := needsCompanions(ctx, s)
	if needed {
		err = r.readCompanions(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	s.readPlace()
	s.assignByName()
	inferImage(s)
	r.noteProblems(s)
	return s.Model, nil
}

// ancestry lists the paths above a node, nearest first.
func ancestry(at string) (above []string) {
	for at != "" {
		at = tree.Parent(at)
		above = append(above, at)
	}
	return above
}

// Describe is the model of an array as far as its values' attributes and the names of its dimensions tell.
func Describe(d *meta.Description) *Model {
	m := ownModel(d)
	m.assignByName()
	return m
}

func ownModel(d *meta.Description) *Model {
	m := &Model{Axes: make([]Axis, len(d.Shape))}
	for i, length := range d.Shape {
		m.Axes[i] = Axis{Length: length, Stored: Span{Axis: i, Step: 1, Of: length}}
		if i < len(d.Dimensions) {
			m.Axes[i].Name = d.Dimensions[i]
		}
	}
	m.readValues(d)
	return m
}

// Pyramid is one image or map at several resolutions.
type Pyramid struct {
	Name string
	// Levels are finest first, and never empty.
	Levels []Level
}

// Level is one resolution of a pyramid.
type Level struct {
	// Path leads from the pyramid's group to the array.
	Path  string
	Array *zarrcore.Array
	Model *Model
}

// UnusableError says that a group's metadata describes a pyramid that is not there.
type UnusableError struct{ Problem }

func (e *UnusableError) Error() string { return e.String() }

// Pyramid reads the levels of an image's group. It gives nil for any other group.
func (r *Reader) Pyramid(ctx context.Context, group Member) (*Pyramid, error) {
	name, levels, err := r.imageLevels(ctx, group)
	if err != nil || len(levels) == 0 {
		return nil, err
	}
	return r.readLevels(ctx, group, name, levels)
}

func (r *Reader) readLevels(ctx context.Context, group Member, name string, levels []string) (*Pyramid, error) {
	paths := make([]string, len(levels))
	for i, level := range levels {
		if paths[i] = path.Join(group.Path, level); !fs.ValidPath(path.Clean(level)) || paths[i] == group.Path {
			return nil, &UnusableError{Problem{"multiscales", fmt.Sprintf("the level %q lies outside the group", level)}}
		}
	}
	nodes, err := r.Nodes(ctx, paths...)
	if err != nil {
		return nil, err
	}
	p := &Pyramid{Name: name}
	for i, node := range nodes {
		if node == nil || node.Array == nil {
			return nil, &UnusableError{Problem{"multiscales", fmt.Sprintf("the level %q is not a readable array", levels[i])}}
		}
		model, err := r.Read(ctx, Member{node, paths[i]})
		if err != nil {
			return nil, err
		}
		p.Levels = append(p.Levels, Level{path.Clean(levels[i]), node.Array, model})
	}
	return p, nil
}
