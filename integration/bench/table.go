package main

import (
	"fmt"
	"math"
	"os"
	"strings"
)

// A table prints its rows as they are measured, and nothing at all if none is wanted.
type table struct {
	bench   *bench
	title   string
	columns []string
	started bool
}

func (b *bench) table(title string, columns ...string) *table {
	return &table{bench: b, title: title, columns: append([]string{"Row"}, columns...)}
}

// row measures and prints one row, if its name is wanted. A failure is reported, and the run goes on.
func (t *table) row(name string, measure func() ([]string, error)) {
	b := t.bench
	if !b.only.MatchString(name) || b.ctx.Err() != nil {
		return
	}
	if !t.started {
		t.started = true
		fmt.Printf("\n### %s\n\n| %s |\n|%s\n", t.title, strings.Join(t.columns, " | "), strings.Repeat("---|", len(t.columns)))
	}
	b.rows++
	cells, err := measure()
	if err != nil {
		b.failures++
		cells = []string{"**failed**"}
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
	}
	fmt.Printf("| %s | %s |%s\n", name, strings.Join(cells, " | "), strings.Repeat(" |", len(t.columns)-1-len(cells)))
}

// workloadRow is a row about one workload, which is written first if need be.
func (t *table) workloadRow(name, workloadName string, measure func(w *workload) ([]string, error)) {
	t.row(name, func() ([]string, error) {
		w, err := t.bench.workload(workloadName)
		if err != nil {
			return nil, err
		}
		return measure(w)
	})
}

// ratios is a column of another program's time over ours, with a bar for each and one for their mean.
type ratios struct {
	name             string
	eachBar, meanBar float64
	logSum           float64
	count            int
}

func (r *ratios) add(theirs, ours float64) string {
	r.logSum += math.Log(theirs / ours)
	r.count++
	return atLeast(theirs/ours, r.eachBar)
}

func (r *ratios) printMean() {
	if r.count > 0 {
		mean := math.Exp(r.logSum / float64(r.count))
		fmt.Printf("\nGeometric mean (n = %d), %s, with a bar of %g: %s\n", r.count, r.name, r.meanBar, atLeast(mean, r.meanBar))
	}
}

func number(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

func atLeast(value, bar float64) string {
	if value < bar {
		return fmt.Sprintf("**%s** < %g", number(value), bar)
	}
	return number(value)
}

func atMost(value, bar float64) string {
	if value > bar {
		return fmt.Sprintf("**%s** > %.4g", number(value), bar)
	}
	return number(value)
}

func megabytesASecond(bytes int64, seconds float64) string {
	return number(float64(bytes) / 1e6 / seconds)
}
