package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

type logInput struct {
	ID    string `json:"id" jsonschema:"The task's id."`
	Run   int    `json:"run,omitempty" jsonschema:"The number of one run to read alone. Leave it out for all."`
	Story bool   `json:"story,omitempty" jsonschema:"Read only the task's story, without the logs."`
	pageInput
}

func (t tools) taskLog(ctx context.Context, in logInput) (string, error) {
	next := toolCall{"task_log", map[string]any{"id": in.ID}}
	if in.Run != 0 {
		next.arguments["run"] = in.Run
	}
	if in.Story {
		next.arguments["story"] = true
	}
	return t.pager.page(next, in.Offset, func() (string, error) { return t.describeLog(ctx, in) })
}

// describeLog puts the logs first, since most who ask have just been told that a gate has failed.
func (t tools) describeLog(ctx context.Context, in logInput) (string, error) {
	switch {
	case in.Run != 0:
		return t.describeRuns(ctx, in)
	case in.Story:
		return t.describeStory(ctx, in.ID)
	}
	runs, err := t.describeRuns(ctx, in)
	if err != nil {
		return "", err
	}
	story, err := t.describeStory(ctx, in.ID)
	return runs + "\n" + story, err
}

func (t tools) describeStory(ctx context.Context, id string) (string, error) {
	history, err := api.TaskLog.DoWithRetry(ctx, t.client, api.HistoryRequest{ID: id, IsBrief: true})
	plain := func(_ types.Tone, text string) string { return text }
	return "The story of task " + id + ":\n" + format.Story(history.Story, plain), err
}

func (t tools) describeRuns(ctx context.Context, in logInput) (string, error) {
	found, err := api.GateLogs.DoWithRetry(ctx, t.client, api.GateLogsRequest{ID: in.ID, Run: in.Run})
	switch {
	case err != nil:
		return "", err
	case len(found.Gates) == 0:
		return in.ID + " has no logs: no gate has run for it, or they are too old.", nil
	case in.Run != 0:
		return found.Gates[0].Text(), nil
	}
	first := types.MostRelevantRun(found.Gates).Number
	numbers := []int{first}
	for _, run := range slices.Backward(found.Gates) {
		if run.Number != first {
			numbers = append(numbers, run.Number)
		}
	}
	const heading = "The runs of task %s, in the order %v: the newest that failed, if any, and then the others from the newest on.\n"
	parts := []string{fmt.Sprintf(heading, in.ID, numbers)}
	for _, number := range numbers {
		text, err := t.describeRuns(ctx, logInput{ID: in.ID, Run: number})
		if err != nil {
			return "", err
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "\n"), nil
}
