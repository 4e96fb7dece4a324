package view

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// About is what a directory says of the node that it stands for.
type About struct {
	// Array is a phrase like "float32, 24 × 180 × 360 (time, lat, lon)", and empty for a group.
	Array      string
	Attributes jsondoc.Object
}

// About describes the directory at a path. The result is empty if that is no array or group, as a folder of chunks is not.
func (v *View) About(ctx context.Context, fullPath string) (About, error) {
	if _, ok := statusName(fullPath); ok {
		return About{}, nil
	}
	at, err := v.resolve(ctx, fullPath)
	if err != nil || len(at.within) > 0 {
		return About{}, v.report(fullPath, err)
	}
	about := About{Attributes: at.Attributes}
	if array := at.Array; array != nil {
		about.Array = array.Type.String()
		if len(array.Shape) > 0 {
			about.Array += ", " + strings.ReplaceAll(strings.Trim(fmt.Sprint(array.Shape), "[]"), " ", " × ")
		}
		if len(array.Dimensions) > 0 && !slices.Contains(array.Dimensions, "") {
			about.Array += " (" + strings.Join(array.Dimensions, ", ") + ")"
		}
	}
	return about, nil
}
