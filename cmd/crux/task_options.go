package main

import (
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/fileutil"
	"crux/internal/glob"
	"crux/pkg/types"
)

// taskOptions are the flags that `task add` and `task edit` share.
type taskOptions struct {
	title, priority, base, check string
	files                        []string
}

func (o *taskOptions) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.title, "title", "", "one line of `TEXT` that names it; by default its first")
	flags.StringVar(&o.priority, "priority", "", "a `NUMBER`, where higher goes first, or low, normal, high or critical")
	flags.StringVar(&o.base, "base", "", "start from this `BRANCH`, and merge into it")
	flags.StringVar(&o.check, "check", "", "a shell `COMMAND` that only this task must pass")
	// A StringSlice would split {a,b} at its comma.
	flags.StringArrayVar(&o.files, "files", nil, "a `GLOB`, in quotes, for the files that it may change; may be repeated")
	completeFlag(command, "priority", fixedChoices("low", "normal", "high", "critical"))
}

// edit returns the flags that were given. An empty one stands for the default.
func (o *taskOptions) edit(command *cobra.Command) (edit types.TaskEdit, err error) {
	isGiven := command.Flags().Changed
	if isGiven("title") {
		edit.Title = &o.title
	}
	if isGiven("base") {
		edit.Base = &o.base
	}
	if isGiven("check") {
		edit.Check = &o.check
	}
	if isGiven("files") {
		edit.Files = &[]string{}
		for _, list := range o.files {
			if list != "" {
				*edit.Files = append(*edit.Files, glob.Split(list)...)
			}
		}
	}
	if isGiven("priority") {
		edit.Priority = new(0)
	}
	if o.priority != "" {
		*edit.Priority, err = types.ParseTaskPriority(o.priority)
	}
	return edit, err
}

// args is cobra.RangeArgs for a command that needs that many arguments, and takes up to limit. It recognizes
// a pattern that the shell has expanded: the second file would otherwise pass for the task's text.
func (o *taskOptions) args(needed, limit int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		for _, arg := range args[min(needed, len(args)):] {
			looksLikeFile := fileutil.Exists(arg) || arg != "-" && !strings.Contains(arg, " ")
			if len(o.files) > 0 && (looksLikeFile || len(args) > limit) {
				return types.Invalidf("--files takes one pattern, and your shell seems to have expanded it; " +
					"put it in quotes, as in --files 'src/*.go', so that it also covers new files")
			}
		}
		if needed == limit {
			return cobra.ExactArgs(needed)(command, args)
		}
		return cobra.RangeArgs(needed, limit)(command, args)
	}
}
