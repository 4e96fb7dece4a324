package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestRecipes(t *testing.T) {
	t.Parallel()
	for _, recipe := range strings.Split(readPage(t, "docs/recipes.md"), "\n## ")[1:] {
		title, _, _ := strings.Cut(recipe, "\n")
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			mounted, unmounted, _ := strings.Cut(recipe, "\n### Without FUSE\n")
			t.Run("mounted", func(t *testing.T) { parse(mounted).run(t, workFolder(t)) })
			t.Run("without FUSE", func(t *testing.T) {
				if mounting.MatchString(parse(unmounted).script) {
					t.Fatal("it mounts")
				}
				// What a recipe prepares before its first shell command serves both ways.
				preparation, _, _ := strings.Cut(mounted, "```sh")
				parse(preparation+unmounted).run(t, workFolder(t))
			})
		})
	}
}

// pages are the README and those of docs/.
func pages(t *testing.T) []string {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(harness.Root(), "docs"))
	must(t, err)
	names := []string{"README.md"}
	for _, entry := range entries {
		names = append(names, "docs/"+entry.Name())
	}
	return names
}

var makeLine = regexp.MustCompile(`(?m)^make (\S+).*\n`)

func TestTheOtherPages(t *testing.T) {
	t.Parallel()
	for _, name := range pages(t) {
		p := parse(readPage(t, name))
		// Lines that call make are only checked against the Makefile, since one of them is this very run.
		for _, match := range makeLine.FindAllStringSubmatch(p.script, -1) {
			harness.Run(t, "make", "--dry-run", "-C", harness.Root(), match[1])
		}
		if p.script = makeLine.ReplaceAllString(p.script, ""); strings.Contains(p.script, "examples/") && name != "docs/recipes.md" {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				p.run(t, workFolder(t))
			})
		}
	}
}

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, name := range append(pages(t), "CHANGELOG.md") {
		if name != "README.md" && !strings.Contains(readPage(t, "README.md"), "("+name+")") {
			t.Errorf("the README does not link to %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(block.ReplaceAllString(readPage(t, name), ""), -1) {
			target := name
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(name), match[1])
			}
			text, err := os.ReadFile(filepath.Join(harness.Root(), target))
			anchors := []string{""}
			for _, title := range heading.FindAllStringSubmatch(string(text), -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			if err != nil || !slices.Contains(anchors, match[2]) {
				t.Errorf("%s links to %s#%s, which does not exist", name, target, match[2])
			}
		}
	}
}
