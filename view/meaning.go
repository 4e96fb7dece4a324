package view

import (
	"context"
	"errors"
	"io/fs"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// Meaning says what the model knows of an array, or what is wrong with a group's levels.
func (v *View) Meaning(ctx context.Context, nodePath string) (conventions.Summary, error) {
	node, err := v.tree.Node(ctx, nodePath)
	if err != nil {
		return conventions.Summary{}, err
	}
	at, r := place{Node: node, path: nodePath}, v.modelRecipe(node)
	if node.Array == nil {
		return v.levelProblems(ctx, at, r)
	}
	shown, err := v.variable(ctx, at, r)
	if err != nil {
		return conventions.Summary{}, err
	}
	return shown.Model.Summarize(zarrcore.NewReading(ctx)), nil
}

func (v *View) levelProblems(ctx context.Context, at place, r *recipe) (s conventions.Summary, err error) {
	if len(conventions.MapLevels(at.Attributes)) > 0 {
		_, err = v.mapLevels(ctx, at, r)
	} else {
		_, _, err = readPyramid(ctx, at, r)
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		s.Problems = []string{refused.reason.Error()}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	return s, err
}

// logProblems tells of the conventions that a file has to do without.
func (v *View) logProblems(r *recipe) {
	if r.models == nil {
		return
	}
	for _, p := range r.models.Problems() {
		v.Log.Warn("metadata of a convention is unusable", zap.String("array", "/"+p.Path), zap.String("convention", p.Convention), zap.String("reason", p.Reason))
	}
}
