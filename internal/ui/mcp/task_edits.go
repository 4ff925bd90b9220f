package mcp

import (
	"context"
	"errors"

	"crux/internal/api"
	"crux/pkg/types"
)

type editInput struct {
	ID    string   `json:"id" jsonschema:"The task's id."`
	Text  string   `json:"text,omitempty" jsonschema:"Its whole new text. Leave it out to keep the text."`
	After []string `json:"after,omitempty" jsonschema:"The ids of all the tasks that must be merged before it; [] for none. Leave it out to keep them."`

	Title    string   `json:"title,omitempty" jsonschema:"Its new title."`
	Priority *int     `json:"priority,omitempty" jsonschema:"Its new priority; higher goes first."`
	Check    string   `json:"check,omitempty" jsonschema:"Its new check, as in add_tasks."`
	Files    []string `json:"files,omitempty" jsonschema:"All the globs for the files that it may change; [] for any."`
}

func (t tools) editTask(ctx context.Context, in editInput) (string, error) {
	edit := types.TaskEdit{ID: in.ID, Priority: in.Priority}
	if in.Text != "" {
		edit.Text = &in.Text
	}
	if in.After != nil {
		edit.After = &in.After
	}
	if in.Title != "" {
		edit.Title = &in.Title
	}
	if in.Check != "" {
		edit.Check = &in.Check
	}
	if in.Files != nil {
		edit.Files = &in.Files
	}
	if edit.IsEmpty() {
		return "", errors.New("there is nothing to change; give text, after or another field")
	}
	task, err := api.EditTask.DoWithRetry(ctx, t.client, edit)
	return taskLines([]types.Task{task}), err
}

func (t tools) closeTask(ctx context.Context, in taskInput) (string, error) {
	task, err := api.CloseTask.DoWithRetry(ctx, t.client, api.TaskRequest{ID: in.ID})
	return taskLines([]types.Task{task}), err
}
