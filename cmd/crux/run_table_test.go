package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"

	"crux/pkg/types"
)

func TestTheProgressTableFitsAndShowsWhatMatters(t *testing.T) {
	tasks := make([]types.Task, 200)
	for i := range tasks {
		tasks[i] = types.Task{ID: fmt.Sprint("t", i), Text: "do it", Status: types.TaskMerged, Updated: time.Now()}
		if i >= 100 {
			tasks[i].Status = types.TaskWaiting
			tasks[i].WaitsFor = &types.WaitsFor{Cause: types.WaitDependency, Text: "waits for t1"}
		}
	}
	tasks[150] = types.Task{ID: "翻訳", Text: strings.Repeat("日本語🙂", 100), Status: types.TaskWorking, Agent: "dev-1"}
	tasks[199] = types.Task{ID: "asks", Status: types.TaskNeedsInput, NeedsPerson: true, WaitsFor: &types.WaitsFor{
		Text: "which\x1b[2J\r\none\u009b?", Command: "crux task retry asks", Person: true,
	}}
	for width := 1; width < 100; width += 7 {
		for height := 1; height < 30; height++ {
			lines := progressTable(tasks, "3m", width, height)
			if len(lines) > max(height-1, 1) {
				t.Fatalf("%d lines on a terminal of %d", len(lines), height)
			}
			for _, line := range lines {
				if runewidth.StringWidth(line) >= width || strings.ContainsAny(line, "\x1b\r\n\u009b") {
					t.Fatalf("%q on a terminal of %d columns", line, width)
				}
			}
		}
	}
	table := strings.Join(strings.Fields(strings.Join(progressTable(tasks, "3m", 100, 5), "\n")), " ")
	for _, want := range []string{
		"200 tasks: 100 merged, 98 waiting, 1 working, 1 needs_input", "翻訳 working dev-1",
		"crux task retry asks: which[2J one?", "and 198 more: 100 merged, 98 waiting (dependency)",
	} {
		if !strings.Contains(table, want) {
			t.Errorf("%q is not in %s", want, table)
		}
	}
}

func TestProgressShowsAPullRequestAndItsRisks(t *testing.T) {
	task := types.Task{ID: "a", Status: types.TaskProposed, PR: "http://forge.test/pulls/3", Risks: []types.Risk{types.RiskOutOfScope}}
	for _, line := range []string{describeProgress(task), progressTable([]types.Task{task}, "3m", 100, 5)[1]} {
		if !strings.HasSuffix(line, " http://forge.test/pulls/3 (risks: out_of_scope)") {
			t.Errorf("the line is %q", line)
		}
	}
}
