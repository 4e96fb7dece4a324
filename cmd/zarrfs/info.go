package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zarrfs/zarrfs"
	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

func newInfoCommand() *cobra.Command {
	var flags treeFlags
	var asJSON bool
	command := &cobra.Command{
		Use:   "info [flags] SOURCE...",
		Short: "Describe a store's groups and arrays, and the files they offer",
		Long: `Info prints the tree of a store: each array's shape, type, chunks, shards and codecs, what its axes and
values mean, and every file that each node offers, whether a mount lists it or not. A node that cannot be read,
and metadata that cannot be used, are shown with the reason.
Of an Icechunk repository it also prints the snapshot, the branches and the tags.`,
		Example: `  zarrfs info weather.zarr
  zarrfs info --json weather.zarr | jq '.nodes[] | {path, shape}'`,
		PreRunE: func(_ *cobra.Command, args []string) error { return flags.check(args) },
		RunE: action(func(command *cobra.Command, args []string) error {
			opened, err := flags.openArguments(command.Context(), args)
			if err != nil {
				return err
			}
			defer opened.close()
			ctx := tree.Pin(command.Context())
			repositories, err := opened.Repositories(ctx)
			if err != nil {
				return err
			}
			output := bufio.NewWriter(os.Stdout)
			write := writeInfoTree
			if asJSON {
				write = writeInfoJSON
			}
			if err := write(output, repositories, opened.describe(ctx)); err != nil {
				return err
			}
			return output.Flush()
		}),
	}
	flags.register(command.Flags())
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

// nodeInfo is what info says of a node. A 0-d array's empty shape is shown, hence omitzero.
type nodeInfo struct {
	Path       string   `json:"path"`
	Kind       string   `json:"kind"`
	ZarrFormat int      `json:"zarr_format,omitzero"`
	Shape      []int64  `json:"shape,omitzero"`
	DataType   string   `json:"data_type,omitzero"`
	Dimensions []string `json:"dimensions,omitzero"`
	Chunks     []int64  `json:"chunks,omitzero"`
	Shards     []int64  `json:"shards,omitzero"`
	Codecs     []string `json:"codecs,omitzero"`
	conventions.Summary
	Files []string `json:"files"`
	Error string   `json:"error,omitzero"`
}

var kindNames = map[tree.Kind]string{tree.Folder: "folder", tree.Group: "group", tree.Array: "array"}

func (f *files) describe(ctx context.Context) iter.Seq[nodeInfo] {
	return func(yield func(nodeInfo) bool) {
		for v := range walk(ctx, f.Tree()) {
			info := nodeInfo{Path: "/" + v.path, Kind: "unknown", Files: []string{}}
			if v.node != nil {
				info.fill(v.node)
			}
			if v.err == nil {
				var offers []string
				offers, v.err = f.View().Offers(ctx, v.path)
				info.Files = append(info.Files, offers...)
			}
			if v.err == nil {
				info.Summary, v.err = f.View().Meaning(ctx, v.path)
			}
			if v.err != nil {
				info.Error = oneLine(v.err)
			}
			if !yield(info) {
				return
			}
		}
	}
}

func (info *nodeInfo) fill(node *tree.Node) {
	info.Kind = kindNames[node.Kind]
	if array := node.Array; array != nil {
		info.Shape, info.Chunks = append([]int64{}, array.Shape...), append([]int64{}, array.ChunkShape...)
		info.DataType = array.Type.String()
		if slices.ContainsFunc(array.Dimensions, func(name string) bool { return name != "" }) {
			info.Dimensions = array.Dimensions
		}
	}
	if node.Stored != nil {
		stored := node.Stored.Meta
		info.ZarrFormat, info.Shards, info.Codecs = stored.Version, stored.ShardShape, stored.Codecs.Names()
	}
}

// writeInfoJSON streams, a node a line, since a store may have very many.
func writeInfoJSON(output io.Writer, repositories []zarrfs.Repository, nodes iter.Seq[nodeInfo]) error {
	start := []byte("{")
	if len(repositories) > 0 {
		listed, err := json.Marshal(repositories)
		if err != nil {
			return err
		}
		start = fmt.Appendf(start, "\"repositories\": %s,\n", listed)
	}
	if _, err := output.Write(append(start, `"nodes": [`...)); err != nil {
		return err
	}
	separator := ""
	for info := range nodes {
		line, err := json.Marshal(info)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(output, "%s\n  %s", separator, line); err != nil {
			return err
		}
		separator = ","
	}
	_, err := io.WriteString(output, "\n]}\n")
	return err
}

func writeInfoTree(output io.Writer, repositories []zarrfs.Repository, nodes iter.Seq[nodeInfo]) error {
	for _, repository := range repositories {
		if _, err := output.Write(repositoryText(repository)); err != nil {
			return err
		}
	}
	for info := range nodes {
		indent := strings.Repeat("  ", strings.Count(strings.TrimSuffix(info.Path, "/"), "/"))
		text := fmt.Appendf(nil, "%s%s  %s\n", indent, printable(path.Base(info.Path)), info.headline())
		for _, detail := range slices.Concat([][2]string{
			{"dimensions", strings.Join(info.Dimensions, ", ")},
			{"chunks", extent(info.Chunks)},
			{"shards", extent(info.Shards)},
			{"codecs", strings.Join(info.Codecs, ", ")},
		}, info.Lines(), [][2]string{
			{"files", strings.Join(info.Files, " ")},
			{"error", info.Error},
		}) {
			if detail[1] != "" {
				text = fmt.Appendf(text, "%s  | %-10s  %s\n", indent, detail[0], printable(detail[1]))
			}
		}
		if _, err := output.Write(text); err != nil {
			return err
		}
	}
	return nil
}

func (info *nodeInfo) headline() string {
	words := []string{info.Kind, printable(info.DataType), extent(info.Shape)}
	if info.ZarrFormat != 0 {
		words = append(words, fmt.Sprintf("(Zarr v%d)", info.ZarrFormat))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), "  ")
}

func extent(shape []int64) string {
	lengths := make([]string, len(shape))
	for i, length := range shape {
		lengths[i] = strconv.FormatInt(length, 10)
	}
	return strings.Join(lengths, " x ")
}
