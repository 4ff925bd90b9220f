// This file holds the screen rules: the code that decides which state Codex's screen shows.
// If crux misreads a screen, fix it here.
//
// The function read tries the rules in this order, and the first that matches decides:
//
//  1. readDialog, if there is no input box. For a new dialog at startup, add a row to
//     startupDialogs. For one that can follow a reply, match the variable body in readDialog.
//  2. viewHint: there is an input box, but Enter would not send a prompt.
//  3. readInput: Codex is starting, or a turn is running.
//  4. readIdle: the agent waits at its prompt. For a new limit or network error, extend
//     limitText or networkText.
//
// To fix a misread screen:
//
//  1. While it shows, run `crux explain AGENT`. It prints the name of the rule that decided.
//  2. Save the output of `crux peek AGENT` as plugins/codex/testdata/screens/STATE/manual-NAME.ansi,
//     where STATE is the state that it should have, such as blocked.
//  3. Beside it, write manual-NAME.json with the rule that should decide: `{"Want": {"Rule": "NAME"}}`.
//     For a prompt, add `"Idle": true`. The type want in plugins/internal/screentest has the other
//     fields, such as Ending for an error and Request for a permission.
//  4. Add or change a rule, until `go test ./plugins/codex` passes. Match by position or style where
//     you can, since a reply can quote any text. Patterns ignore letter case.
//
// `crux peek` saves no colours, cursor or title. If your rule needs those, record the screen from
// the real agent instead: add a step to e2e/capture/codex.go, and run
// `go run ./e2e/capture -agent codex`.

package codex

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
	"crux/plugins/screen"
)

// viewHint matches the footers under which Enter would not send a prompt.
var viewHint = screen.NewPattern(`^(?:reverse-i-search:|Browsing\b)`)

// Read returns the state that a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	t := parseTitle(s.Title)
	s = screen.Normalize(s)
	input, found := findInput(s)
	if !found || t.isAsking {
		return readDialog(s, t)
	}
	if viewHint.Match(input.hint()) {
		return kit.Blocked("view", "past prompts are being searched or browsed; Esc goes back", input.hint())
	}
	obs := readInput(input, t)
	if obs.Idle && !input.HasCursor(s.Cursor) {
		return kit.Unknown("cursor-elsewhere", obs.Evidence...)
	}
	obs.Row = input.Row
	obs.Input, obs.Draft = input.draft(s.Cursor)
	return obs
}

// startupDialogs are the dialogs that crux can explain to a person. They are searched for on the
// whole screen, and so only until the first reply, which could quote their text.
var startupDialogs = []kit.KnownDialog{
	{Text: "Trust this folder?", Rule: "trust",
		Detail: `Codex asks whether you trust this folder; Enter on "Trust and continue" accepts`},
	{Text: "Hooks need review", Rule: "hook-trust",
		Detail: "Codex asks you to review new or changed hooks; 2 and Enter trusts them all"},
	{Text: "Sign in with ChatGPT", Rule: "sign-in",
		Detail: "Codex asks you to sign in; pick a way and press Enter, or run `codex login`"},
	{Text: "Try new model", Rule: "model-migration",
		Detail: "Codex offers a newer model than the one that is set; answer in its pane, or set a current model"},
}

// readDialog reads a screen that has no input box, or whose title says that Codex waits for an answer.
func readDialog(s types.Screen, t title) types.Observation {
	lines := slices.DeleteFunc(slices.Clone(screen.TrimEnd(s.Lines)), screen.IsSolidLine)
	hints := lastRows(lines)
	menu, hasMenu := findDialogMenu(lines)
	if !t.isAsking && !hasMenu && !hasKeyHints(lines) {
		if t.isWorking {
			return kit.Busy("title", t.text)
		}
		return kit.Unknown("")
	}
	var body []types.Line
	if hasMenu {
		// The body reaches up to the conversation's last mark, so that no line
		// of a command can be mistaken for the dialog's start.
		body = lines[screen.LastIndex(lines[:menu.Row()], screen.IsAtMargin)+1 : menu.Row()]
		if obs, ok := readRequest(body, menu, s.Width); ok {
			obs.Evidence = append(obs.Evidence, screen.Texts(lines[menu.Row():]...)...)
			return obs
		}
	}
	isReply := func(line types.Line) bool { return strings.HasPrefix(line.Text, markReply) }
	if !slices.ContainsFunc(lines, isReply) {
		if obs, found := kit.MatchDialog(startupDialogs, lines, hints); found {
			return obs
		}
	}
	detail := "a dialog is open"
	isHeading := func(line types.Line) bool { return screen.StyleAt(line, markWidth).Bold }
	if heading := screen.LastIndex(body, isHeading); heading >= 0 {
		detail += ": " + strings.TrimSpace(body[heading].Text)
	}
	return kit.Blocked("dialog", detail, hints...)
}

var (
	busyHint = screen.NewPattern(`(?:^|· )esc to interrupt(?:$|  )`)
	// statusLine matches a line such as "Working (3s • esc to interrupt)", which a narrow pane cuts short.
	statusLine = screen.NewPattern(`^(?:[•◦] )?(\S.*?) \((?:\d+[hms] ?)+(?:• \S+ to interrupt\)|•[^)]*…$)`)
)

// readInput reads a screen that has an input box.
func readInput(input inputBox, t title) types.Observation {
	if t.isStarting() || t.state == "" && !t.isWorking && input.isEarly() {
		return kit.Observe(types.StateStarting, "early-box", "", screen.Texts(input.Lines[0])...)
	}
	last := lastEntry(input.Above)
	switch {
	case t.state != stateReady && last.isStatus(input.isStyled):
		return readStatus(last)
	case t.isWorking:
		// While a reply streams, only the title shows that the turn is running.
		return kit.Busy("title", t.text)
	case t.state != stateReady && busyHint.Match(input.hint()):
		return kit.Busy("interrupt-hint", input.hint())
	case t.text == "" && !input.hidesEnd() && last.isUnfinished():
		return kit.Busy("unfinished", screen.Texts(last.lines[len(last.lines)-1])...)
	}
	return readIdle(input, last)
}

// readStatus tells a retry after a rate limit from other work. A retry's cause is under the status line.
func readStatus(status entry) types.Observation {
	obs := kit.Busy("status-line", screen.Texts(status.lines...)...)
	text := status.text()
	if !screen.HasPrefix(text, "Reconnecting") {
		return obs
	}
	obs.Rule = "retry"
	obs.Detail = statusLine().FindStringSubmatch(status.lines[0].Text)[1]
	if _, cause, found := strings.Cut(text, "└ "); found {
		obs.Detail += ": " + cause
		if classifyError(cause) == types.EndLimited {
			obs.State = types.StateRateLimited
			obs.Rule = "limit-retry"
		}
	}
	return obs
}

// readIdle reads a screen with an input box and no sign of a running turn.
func readIdle(input inputBox, last entry) types.Observation {
	var ending types.Ending
	if !input.hidesEnd() {
		ending = last.ending()
	}
	obs := kit.Idle(ending, screen.Texts(input.Lines[0])...)
	obs.Idle = !input.isShellMode()
	switch {
	case obs.State != types.StateReady:
		obs.Detail = last.text()
		obs.Evidence = append(screen.Texts(last.lines...), obs.Evidence...)
	case input.isShellMode():
		obs.Rule = "shell-mode"
		obs.Detail = "the input is in shell mode"
	}
	return obs
}

var (
	limitText = screen.NewPattern(`^(?:you.ve hit your|quota exceeded|usage limit|rate limit|` +
		`your workspace is out of credits|you hit your spend cap)|status:? 429\b|: rate limit (?:reached|exceeded)`)
	networkText = screen.NewPattern(`^(?:we.re currently experiencing high demand|stream disconnected|connection failed|` +
		`request timed out|error while reading the server response|selected model is at capacity)|status:? 5\d\d\b`)
)

// classifyError tells a rate limit, a network error and any other error apart by their text, which
// is the same on the screen and in the transcript.
func classifyError(text string) types.Ending {
	switch {
	case limitText.Match(text):
		return types.EndLimited
	case networkText.Match(text):
		return types.EndUnreachable
	}
	return types.EndFailed
}
