package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"crux/pkg/types"
)

// The colours and styles, as SGR codes.
const (
	bold    = "1"
	dim     = "2"
	red     = "31"
	green   = "32"
	yellow  = "33"
	blue    = "34"
	magenta = "35"
	cyan    = "36"
)

// clearLine moves the cursor to the start of its line, and erases the line.
const clearLine = "\r\x1b[K"

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func canUseColour() bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && isTerminal(os.Stdout)
}

// colorize colours text, on a terminal only.
func colorize(colour, text string) string {
	if colour == "" || text == "" || !canUseColour() {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// pad colours text, and adds spaces up to a width on screen.
func pad(colour, text string, width int) string {
	return colorize(colour, text) + strings.Repeat(" ", max(width-runewidth.StringWidth(text), 0))
}

func stateColour(state types.State) string {
	switch state {
	case types.StateReady:
		return green
	case types.StateBusy, types.StateStarting, types.StateRateLimited:
		return yellow
	}
	return red
}

func statusColour(status types.Status) string {
	switch {
	case status == types.StatusDone:
		return green
	case status.IsOpen():
		return yellow
	}
	return red
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printResult prints a value as JSON, or else a line for people.
func (a *app) printResult(value any, template string, args ...any) error {
	if a.json {
		return printJSON(value)
	}
	_, err := fmt.Println(types.StripControls(fmt.Sprintf(template, args...)))
	return err
}

// printNote writes a line to standard error, for what is not the result of the command.
func printNote(template string, args ...any) {
	fmt.Fprintln(os.Stderr, "crux:", types.StripControls(fmt.Sprintf(template, args...)))
}

// cell is one value of a table.
type cell struct{ text, colour string }

// printTable aligns columns by their width on screen.
func printTable(header []string, rows [][]cell) {
	heading := make([]cell, len(header))
	for i, title := range header {
		heading[i] = cell{title, dim}
	}
	fmt.Println(strings.Join(alignColumns(append([][]cell{heading}, rows...)), "\n"))
}

// alignColumns returns a line for each row.
func alignColumns(rows [][]cell) (lines []string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(c.text))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			line.WriteString(pad(c.colour, c.text, widths[i]+2))
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return lines
}

// printLine prints a line without its control characters, with which an agent could act on the terminal.
func printLine(template string, args ...any) {
	fmt.Println(types.StripControls(fmt.Sprintf(template, args...)))
}

// printField prints "name: value", unless the value is empty.
func printField(name, value string) {
	if value != "" {
		fmt.Println(colorize(dim, fmt.Sprintf("%-8s", name+":")), types.StripControls(value))
	}
}
