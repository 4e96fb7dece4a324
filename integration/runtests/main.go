// Runtests runs `go test` with its own arguments, and ends by saying which tests were skipped and why. Without -v, go test
// does not mention them, and a run that has skipped every mount looks as good as any other.
package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	command := exec.Command(cmp.Or(os.Getenv("GO"), "go"), append([]string{"test", "-json"}, args...)...)
	command.Stderr = os.Stderr
	events, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	err = summarize(os.Stdout, events, slices.Contains(args, "-v"))
	return errors.Join(err, command.Wait())
}

// event is a line of `go test -json`. One without a Test is about the package, or about its build.
type event struct{ Action, Package, Test, Output string }

type report struct {
	out     io.Writer
	verbose bool
	// running holds the output of each test that has not ended, by package and name.
	running        map[[2]string]string
	skipped        map[string][]string // the tests, by reason
	passed, failed int
}

// summarize prints what go test would, and then the skipped tests.
func summarize(out io.Writer, events io.Reader, verbose bool) error {
	r := report{out: out, verbose: verbose, running: map[[2]string]string{}, skipped: map[string][]string{}}
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			e = event{Output: lines.Text() + "\n"}
		}
		r.add(e)
	}
	r.printSkipped()
	return lines.Err()
}

var skipMessage = regexp.MustCompile(`(?m)^\s+\S+\.go:\d+: (.*)$`)

func (r *report) add(e event) {
	key := [2]string{e.Package, e.Test}
	if r.verbose || e.Test == "" && e.Output != "PASS\n" && !strings.HasSuffix(e.Output, "[no test files]\n") {
		fmt.Fprint(r.out, e.Output)
	}
	if e.Test != "" && !strings.HasPrefix(e.Output, "=== ") {
		r.running[key] += e.Output
	}
	if e.Action != "pass" && e.Action != "fail" && e.Action != "skip" {
		return
	}
	// A panic or a timeout ends a package without ending its tests, whose output then holds the cause.
	for other, output := range r.running {
		if other == key || e.Test == "" && other[0] == e.Package {
			r.end(e, output)
			delete(r.running, other)
		}
	}
}

func (r *report) end(e event, output string) {
	if e.Action == "fail" && !r.verbose {
		fmt.Fprint(r.out, output)
	}
	switch {
	case e.Test == "":
	case e.Action == "pass":
		r.passed++
	case e.Action == "fail":
		r.failed++
	default:
		reason := "No reason was given"
		if messages := skipMessage.FindAllStringSubmatch(output, -1); messages != nil {
			reason = messages[len(messages)-1][1]
		}
		r.skipped[reason] = append(r.skipped[reason], strings.TrimPrefix(e.Package, "github.com/zarrfs/zarrfs/")+" "+e.Test)
	}
}

func (r *report) printSkipped() {
	skipped := 0
	for _, reason := range slices.Sorted(maps.Keys(r.skipped)) {
		tests := slices.Sorted(slices.Values(r.skipped[reason]))
		fmt.Fprintf(r.out, "\nSkipped: %s\n    %s\n", reason, strings.Join(tests, "\n    "))
		skipped += len(tests)
	}
	fmt.Fprintf(r.out, "\nTests: %d passed, %d failed, %d skipped.\n", r.passed, r.failed, skipped)
	if slices.ContainsFunc(slices.Collect(maps.Keys(r.skipped)), func(reason string) bool { return strings.Contains(reason, "not installed") }) {
		fmt.Fprintln(r.out, "On Debian or Ubuntu, .ci/install installs all the programs that are missing.")
	}
}
