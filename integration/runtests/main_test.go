package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestSummaryOfARealRun(t *testing.T) {
	module := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "module sample\ngo 1.26\n",
		"a/a_test.go": `package a
			import "testing"
			func TestGood(t *testing.T) { t.Log("chatter") }
			func TestBad(t *testing.T) { t.Error("the cause") }
			func TestCdo(t *testing.T) { t.Log("chatter"); t.Skip("cdo is not installed") }`,
		"b/b_test.go": `package b
			import ("os"; "testing")
			func TestExit(t *testing.T) { t.Log("last words"); os.Exit(3) }`,
		"c/c_test.go": "package c\nvar _ = misspelt",
	} {
		harness.WriteFile(t, filepath.Join(module, name), []byte(text))
	}
	command := exec.Command("go", "test", "-json", "-vet=off", "./...")
	command.Dir = module
	var out strings.Builder
	if err := summarize(&out, strings.NewReader(harness.Capture(t, command).Stdout), false); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"--- FAIL: TestBad", "the cause", "last words", "undefined: misspelt",
		"Skipped: cdo is not installed\n    sample/a TestCdo\n\nTests: 1 passed, 1 failed, 1 skipped.\nOn Debian or Ubuntu, .ci/install",
	} {
		if !strings.Contains(out.String(), want) || strings.Contains(out.String(), "chatter") {
			t.Errorf("want %q, and nothing from tests that did not fail, in:\n%s", want, &out)
		}
	}
}
