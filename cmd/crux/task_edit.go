package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/task"
	"crux/internal/ui/editor"
	"crux/pkg/types"
)

func (a *app) taskEditCommand() *cobra.Command {
	var text string
	var after []string
	var options taskOptions
	var wait taskWait
	command := &cobra.Command{
		Use: "edit ID [TEXT]", Args: options.args(1, 2), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short: "Change a task's text, its options, or the tasks that it comes after",
		Long: "Without TEXT or a flag, it opens the task in $VISUAL or $EDITOR. If TEXT is -, it is read from\n" +
			"standard input. An agent that has started on the task is interrupted, and told the new text,\n" +
			"check or files. A flag with '' restores the default.",
		Example: "  crux task edit t1\n  crux task edit t1 \"Use SQLite\"\n  crux task edit t3 --after t1,t2\n  crux task edit t3 --after ''",
		RunE: func(command *cobra.Command, args []string) (err error) {
			edit, err := options.edit(command)
			if err != nil {
				return err
			}
			edit.ID = args[0]
			hasText := command.Flags().Changed("text")
			if len(args) > 1 {
				if hasText {
					return types.Invalidf("give the new text either as TEXT or with --text")
				}
				text = args[1]
				hasText = true
			}
			if hasText {
				if text, err = readText(text); err != nil {
					return err
				}
				edit.Text = &text
			}
			if command.Flags().Changed("after") {
				edit.After = &after
			}
			return a.changeTask(command, wait, func(ctx context.Context, client *api.Client) (types.Task, error) {
				if edit.IsEmpty() {
					return a.editTaskInEditor(ctx, client, edit.ID)
				}
				return api.EditTask.DoWithRetry(ctx, client, edit)
			}, printLine)
		},
	}
	command.Flags().StringVar(&text, "text", "", "the same as `TEXT`")
	command.Flags().StringSliceVar(&after, "after", nil, "the `IDS` of all the tasks to merge first; '' for none")
	options.addFlags(command)
	wait.addFlags(command)
	completeFlag(command, "after", a.taskIDs)
	return command
}

// editTaskInEditor sends only what the person has changed, so that it keeps any other change made meanwhile.
func (a *app) editTaskInEditor(ctx context.Context, client *api.Client, id string) (types.Task, error) {
	hasEditor := os.Getenv("VISUAL") != "" || os.Getenv("EDITOR") != ""
	if a.noInput || isAgent(client) || !hasEditor && !isTerminal(os.Stdin) {
		return types.Task{}, types.Invalidf("give the new TEXT or --after, as no editor can be opened")
	}
	list, err := api.Tasks.Do(ctx, client, api.TasksRequest{})
	if err != nil {
		return types.Task{}, err
	}
	found := types.TasksByID(list.Tasks)[id]
	if found == nil {
		return types.Task{}, task.NotFound(id)
	}
	result := *found
	form := afterLabel + " " + strings.Join(found.After, " ") + formRule + strings.TrimSpace(found.Text) + "\n"
	changed, err := editor.Edit("task.md", []byte(form), func(edited []byte) (err error) {
		result, err = api.EditTask.DoWithRetry(ctx, client, parseTaskForm(*found, string(edited)))
		return err
	})
	if err == nil && !changed {
		printNote("nothing was changed")
	}
	return result, err
}

// In the editor, a task is a line of afterLabel and ids, then formRule, then its text.
const (
	afterLabel = "after:"
	formRule   = "\n---\n"
)

// parseTaskForm returns how an edited form differs from its task. A form without its first line is only a text.
func parseTaskForm(old types.Task, form string) types.TaskEdit {
	edit := types.TaskEdit{ID: old.ID}
	text := strings.ReplaceAll(form, "\r\n", "\n")
	header, body, hasRule := strings.Cut(text, formRule)
	if ids, hasLabel := strings.CutPrefix(header, afterLabel); hasLabel && hasRule {
		text = body
		after := append([]string{}, strings.Fields(ids)...)
		for i, id := range after {
			after[i] = strings.TrimSuffix(id, ",")
		}
		if !slices.Equal(after, old.After) {
			edit.After = &after
		}
	}
	text = strings.TrimSpace(text)
	if text != strings.TrimSpace(old.Text) {
		edit.Text = &text
	}
	return edit
}
