package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/traffic"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

func (a *app) trafficShowCommand() *cobra.Command {
	var raw bool
	command := &cobra.Command{
		Use: "show ID", Args: cobra.ExactArgs(1),
		Short:   "Show one exchange as a conversation",
		Long:    "An exchange with any API but those of Anthropic, OpenAI and Gemini is shown as with --raw.",
		Example: "  crux traffic show 12\n  crux traffic show 12 --raw\n  crux traffic show 12 --json",
		RunE: a.withTraffic(func(command *cobra.Command, args []string, store *traffic.Store) error {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil {
				return types.Invalidf("%q is no id of an exchange; `crux traffic` lists them", args[0])
			}
			record, err := store.Get(command.Context(), id)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(record)
			}
			printExchangeHead(record)
			if raw || record.Call == nil {
				printPayload("request", record.Request)
				printPayload("response", record.Response)
			} else {
				printCall(record)
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&raw, "raw", false, "print the headers and bodies")
	return command
}

func printExchangeHead(r traffic.Record) {
	field := func(name, value string) {
		if value != "" {
			fmt.Println(pad(dim, name, 9) + format.OneLine(value, 4096))
		}
	}
	field("exchange", fmt.Sprintf("%d of %s, %s", r.ID, r.Agent, r.Started.Local().Format(time.DateTime)))
	field("request", r.Method+" "+r.URL)
	field("status", fmt.Sprintf("%s, first byte after %s, took %s",
		exchangeStatus(r.Summary).text, formatMilliseconds(r.FirstByteMS), formatMilliseconds(r.DurationMS)))
	field("model", r.Model)
	if t := r.Tokens; t.Total() > 0 {
		field("tokens", fmt.Sprintf("%d input, %d output, %d cache read, %d cache write",
			t.Input, t.Output, t.CacheRead, t.CacheWrite))
	}
	field("stopped", r.StopReason)
	field("error", r.Error)
	if r.Request.Note != "" {
		field("note", "in the request, "+r.Request.Note)
	}
	if r.Response.Note != "" {
		field("note", "in the response, "+r.Response.Note)
	}
}

func printCall(r traffic.Record) {
	printPassage(dim, "system", r.Call.System)
	printPassage(dim, "tools", strings.Join(r.Call.Tools, ", "))
	for _, entry := range r.Call.Entries {
		printEntry(cyan, entry.Role, entry)
	}
	printEntry(green, "answer", r.Call.Answer)
	if r.Status >= 400 || r.Call.Error != "" {
		printPassage(red, "error", cmp.Or(r.Call.Error, r.Response.Body))
	}
}

func printEntry(colour, who string, entry traffic.Entry) {
	for _, result := range entry.ToolResults {
		label := "result of "
		if result.Failed {
			label = "failure of "
		}
		printPassage(magenta, label+cmp.Or(result.Name, result.ID), cmp.Or(result.Text, "(empty)"))
	}
	printPassage(dim, who+", thinking", entry.Thinking)
	printPassage(colour, who, entry.Text)
	for _, call := range entry.ToolCalls {
		printPassage(yellow, who+", calling "+call.Name, cmp.Or(call.Input, "(no input)"))
	}
}

// printPassage indents text, so that none of it can pass for a heading.
func printPassage(colour, title, text string) {
	if text == "" {
		return
	}
	fmt.Println("\n" + colorize(colour, format.OneLine(title, 200)+":"))
	fmt.Println("  " + strings.ReplaceAll(strings.TrimRight(types.StripControls(text), "\n"), "\n", "\n  "))
}

func printPayload(title string, payload traffic.Payload) {
	fmt.Println("\n" + colorize(bold, "--- "+title))
	for _, name := range slices.Sorted(maps.Keys(payload.Header)) {
		for _, value := range payload.Header[name] {
			fmt.Println(types.StripControls(name + ": " + value))
		}
	}
	if payload.Encoding != "" {
		fmt.Printf("\n(%s that are not text; --json has them in %s)\n", types.Count(payload.Size, "byte"), payload.Encoding)
	} else if payload.Body != "" {
		fmt.Println("\n" + strings.TrimRight(types.StripControls(payload.Body), "\n"))
	}
}
