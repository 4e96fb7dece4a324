package view

import (
	"context"
	"errors"
	"io/fs"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/selection"
	"github.com/zarrfs/zarrfs/view/table"
)

const tableFile = "table." + extensionCSV

// isGroupsTable reports whether a name on a group stands for a table, or for a folder of them.
func (n dataName) isGroupsTable() bool { return n.table || n.folder && n.extension == extensionCSV }

func showTable(s selection.Subject) (builder, error) {
	plan, err := table.NewPlan(s.Group, s.Named)
	if err != nil {
		return nil, err
	}
	return plan.Build, nil
}

// frameSubject is the index and the columns of an anndata data frame. For any other group it gives fs.ErrNotExist.
func (v *View) frameSubject(ctx context.Context, at place, name dataName, r *recipe) (subject, error) {
	if !conventions.IsDataFrame(at.Attributes) || !name.isGroupsTable() {
		return subject{}, fs.ErrNotExist
	}
	columns, err := r.models.DataFrame(ctx, at.member())
	if _, unusable := errors.AsType[*conventions.UnusableError](err); unusable {
		return subject{}, refusal{err}
	}
	frame := &dataset.Group{}
	for _, c := range columns {
		frame.Variables = append(frame.Variables, dataset.NewVariable(c.Name, c.Array, c.Model))
	}
	return subject{selection.Subject{Group: frame, Positional: true}, showTable}, err
}

// listsTable reports whether table.csv is to be listed: if that was asked for, and its size is cheap to find.
func (v *View) listsTable(ctx context.Context, at place) bool {
	if !v.askedToList(tableFile) {
		return false
	}
	name, _ := parseDataName(tableFile)
	s, err := v.subject(ctx, at, name, v.modelRecipe(at.Node))
	if err != nil {
		return false
	}
	plan, err := table.NewPlan(s.Group, nil)
	if err != nil {
		return false
	}
	cells, ok := plan.Cells()
	for _, v := range s.Variables {
		cells += readingCost(&v.Array.Description)
	}
	return ok && 0 <= cells && cells <= maxListedValues
}
