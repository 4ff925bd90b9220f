package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/pkg/types"
)

type logInput struct {
	ID  string `json:"id" jsonschema:"The task's id."`
	Run int    `json:"run,omitempty" jsonschema:"The number of one run to read alone. Leave it out for all."`
	pageInput
}

func (t tools) taskLog(ctx context.Context, in logInput) (string, error) {
	next := toolCall{"task_log", map[string]any{"id": in.ID}}
	if in.Run != 0 {
		next.arguments["run"] = in.Run
	}
	return t.pager.page(next, in.Offset, func() (string, error) { return t.describeRuns(ctx, in) })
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
