// This file holds the screen rules: the code that decides which state Claude Code's screen shows.
// If crux misreads a screen, fix it here.
//
// The function read tries the rules in this order, and the first that matches decides:
//
//  1. readDialog, if there is no input box. For a new dialog, add a row to knownDialogs.
//  2. readView: there is an input box, but Enter would not send a prompt.
//  3. readRunning: a turn is running.
//  4. readIdle: the agent waits at its prompt. For a new error or limit, extend errorText,
//     limitText or networkText.
//
// To fix a misread screen:
//
//  1. While it shows, run `crux explain AGENT`. It prints the name of the rule that decided.
//  2. Save the output of `crux peek AGENT` as plugins/claude/testdata/screens/STATE/manual-NAME.ansi,
//     where STATE is the state that it should have, such as blocked.
//  3. Beside it, write manual-NAME.json with the rule that should decide: `{"Want": {"Rule": "NAME"}}`.
//     For a prompt, add `"Idle": true`. The type want in plugins/internal/screentest has the other
//     fields, such as Ending for an error and Request for a permission.
//  4. Add or change a rule, until `go test ./plugins/claude` passes. Match by position or style where
//     you can, since a reply can quote any text. Patterns ignore letter case.
//
// `crux peek` saves no colours, cursor or title. If your rule needs those, record the screen from
// the real agent instead: add a step to e2e/capture/claude_scenes.go, and run
// `go run ./e2e/capture -agent claude`.

package claude

import (
	"slices"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
	"crux/plugins/screen"
)

// Read returns the state that a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	s = screen.Normalize(s)
	input, found := findInput(s)
	if !found {
		return readDialog(findDialog(s.Lines))
	}
	if obs, found := readView(input, s.Title); found {
		return obs
	}
	obs, isRunning := readRunning(input, s.Title)
	if !isRunning {
		obs = readIdle(input)
	}
	if obs.Idle && !input.HasCursor(s.Cursor) {
		return kit.Unknown("cursor-elsewhere", obs.Evidence...)
	}
	obs.Row = input.Row
	obs.Input, obs.Draft = input.draft(s.Cursor)
	return obs
}

// knownDialogs are the dialogs that crux can explain to a person. Claude Code opens its yes-or-no
// dialogs with No selected, which is why each Detail names an arrow key.
var knownDialogs = []kit.KnownDialog{
	{Text: "Yes, I trust this folder", Rule: "trust-dialog",
		Detail: "Claude Code asks whether you trust this folder; Down, then Enter accepts"},
	{Text: "Do you want to use this API key?", Rule: "api-key-dialog",
		Detail: "Claude Code asks whether to use the API key in its environment; Up, then Enter accepts"},
	{Text: "Yes, I accept", Rule: "bypass-dialog",
		Detail: "Claude Code warns that it will never ask for permission; Down, then Enter accepts"},
	{Text: "Choose the text style", Rule: "theme-dialog",
		Detail: "Claude Code asks for a colour theme; Enter accepts"},
	{Text: "Select login method", Rule: "login-dialog",
		Detail: "Claude Code asks you to sign in; pick a method with Up or Down, then Enter"},
}

var (
	selection = screen.NewPattern(`^ +❯ +\S|^❯ +\d+\. `)
	keyHint   = screen.NewPattern(`\b(?:esc|escape|enter|ctrl\+\w) (?:again )?to \w|^Showing detailed`)
	// inputSign matches the input's prompt mark inside a border of any kind, and the input's footer.
	inputSign = screen.NewPattern(`^[^\pL\pN]{0,2}[❯!]\x{a0}|^  (?:⏸|⏵⏵) [\w ]+ on\b`)
	// toolDialogHint matches key hints that only a tool's dialog has.
	toolDialogHint = screen.NewPattern(`\bto (?:amend|select)\b`)
)

// readDialog reads a screen that has no input box.
func readDialog(d dialog) types.Observation {
	if len(d.panel) == 0 {
		return kit.Unknown("blank")
	}
	evidence := screen.Texts(d.panel...)
	waitsForKey := d.isBuiltInPanel() || keyHint.Match(d.hints) || slices.ContainsFunc(d.panel, selection.MatchLine)
	// An input box whose edges were not found has key hints too, in its footer.
	if !waitsForKey || slices.ContainsFunc(d.panel, inputSign.MatchLine) {
		return kit.Unknown("no-input-box", evidence[max(len(evidence)-3, 0):]...)
	}
	if request := d.request(); request != nil {
		obs := kit.Blocked("request", d.question(), evidence...)
		obs.Request = request
		return obs
	}
	if keys := d.waitKeys(); keys != nil {
		obs := kit.Observe(types.StateRateLimited, "limit-menu", "usage limit reached", evidence...)
		obs.WaitKeys = keys
		width := screen.Cells(d.edge)
		if ending, last := lastTurn(d.conversation, width); ending == types.EndLimited {
			obs.Detail = last.text(width)
		}
		return obs
	}
	// A tool's dialog can quote the text of a known dialog.
	if obs, found := kit.MatchDialog(knownDialogs, d.panel, evidence); found && !toolDialogHint.Match(d.hints) {
		return obs
	}
	return kit.Blocked("dialog", d.question(), evidence...)
}

var (
	sessionList   = screen.NewPattern(`^  (?:.* · )?enter to (?:open|return|create)\b`)
	sessionsTitle = screen.NewPattern(`claude agents$`)
	searchHint    = screen.NewPattern(`^  (?:search prompts|no matching prompt):`)
	footerFocus   = screen.NewPattern(` · enter to view\b`)
	// The list of agents starts with main, which has an empty circle while another agent is in view.
	subagentInView = screen.NewPattern(`^  ◯ main\b`)
)

// readView recognises the views that show an input box in which Enter would not send a prompt.
func readView(input inputBox, title string) (types.Observation, bool) {
	const footerDetail = "an item of the footer is selected; Esc goes back"
	if hint, ok := input.findHint(sessionList); ok || sessionsTitle.Match(title) {
		return kit.Blocked("agents-view", "the list of sessions is open; Esc goes back", hint), true
	}
	if hint, ok := input.findHint(searchHint); ok {
		return kit.Blocked("history-search", "a search of past prompts is open; Esc closes it", hint), true
	}
	if hint, ok := input.findHint(footerFocus); ok {
		return kit.Blocked("footer-focus", footerDetail, hint), true
	}
	if input.selectedAgent != "" {
		return kit.Blocked("footer-focus", footerDetail, input.selectedAgent), true
	}
	if hint, ok := input.findHint(subagentInView); ok {
		const detail = "a subagent is in view, and would get what is typed; select main in the list under the input"
		return kit.Blocked("subagent-view", detail, hint), true
	}
	return types.Observation{}, false
}

var (
	retryLine = screen.NewPattern(`^(.*?) ?· (?:retrying|next try)`)
	// waitingLine replaces doneLine while subagents work. A shell command in the background does not change that line.
	waitingLine = screen.NewPattern(`^Waiting for \d+ `)
	spinner     = screen.NewPattern(`^[·✢✳✶✻✽*] [^·]*…`)
	// The built-in footer, unlike a custom status line, starts with the permission mode.
	busyHint = screen.NewPattern(`^  (?:(?:-- \w+ -- )?[⏸⏵].*· )?esc (?:to interrupt|[a-z ]*…)`)
	// A running subagent has only its timer in the last column. One that has ended has a word before the timer.
	workingAgent = screen.NewPattern(`^  ◯ .*(?:  |… )\d+[hms]\b`)
)

// readRunning looks for every sign of a running turn, since each of them is missing at times.
func readRunning(input inputBox, title string) (types.Observation, bool) {
	// Tips and to-do lists are drawn under the status line, with the mark of a tool's result.
	entries := slices.DeleteFunc(parseEntries(input.conversation), func(e entry) bool { return e.mark == markResult })
	if len(entries) > 0 {
		last := entries[len(entries)-1]
		text := last.text(input.width)
		groups := retryLine().FindStringSubmatch(text)
		if groups != nil && last.mark == markStatus {
			return readRetry(text, groups[1], screen.Texts(last.paragraph()...)), true
		}
		if last.mark == markStatus && waitingLine.Match(text) {
			return kit.Observe(types.StateBusy, "background-agent", text, screen.Texts(last.lines[0])...), true
		}
		if spinner.Match(last.lines[0].Text) && !doneLine.Match(text) {
			return kit.Busy("spinner", screen.Texts(last.lines[0])...), true
		}
	}
	if hint, ok := input.findHint(busyHint); ok {
		return kit.Busy("interrupt-hint", hint), true
	}
	if row, ok := input.findHint(workingAgent); ok {
		return kit.Busy("background-agent", row), true
	}
	if input.isGreyed() {
		return kit.Busy("grey-prompt", screen.Texts(input.Lines[0])...), true
	}
	if strings.HasPrefix(title, "◐") || strings.HasPrefix(title, "◑") {
		return kit.Busy("title", title), true
	}
	return types.Observation{}, false
}

var limitCause = screen.NewPattern(`^429\b|limit reached$|^Rate limited$`)

// maxOwnBackoff is the longest delay that Claude Code itself chooses for its first two retries,
// whose cause it shows only as "API error". A longer delay comes from a rate limit.
const maxOwnBackoff = 2 * time.Second

// readRetry tells a retry after a rate limit from a retry after another error.
func readRetry(text, cause string, evidence []string) types.Observation {
	var now time.Time
	next, hasTime := plugins.ResetTime(text, now)
	isHiddenLimit := strings.EqualFold(cause, "API error") && hasTime && next.Sub(now) > maxOwnBackoff
	if limitCause.Match(cause) || isHiddenLimit {
		return kit.Observe(types.StateRateLimited, "limit-retry", text, evidence...)
	}
	return kit.Observe(types.StateBusy, "retry", text, evidence...)
}

// readIdle reads a screen with an input box and no sign of a running turn.
func readIdle(input inputBox) types.Observation {
	if input.isShellMode() {
		return kit.Observe(types.StateReady, "shell-mode", "the input is in shell mode", screen.Texts(input.Lines...)...)
	}
	ending, last := lastTurn(input.conversation, input.width)
	evidence := append(screen.Texts(last.paragraph()...), screen.Texts(input.Lines[0])...)
	obs := kit.Idle(ending, evidence...)
	if obs.State != types.StateReady {
		obs.Detail = last.text(input.width)
	}
	return obs
}

// The texts with which a turn ends. lastTurn looks for them in the conversation.
var (
	// doneLine matches the line under an answered turn, such as "Worked for 3s".
	doneLine      = screen.NewPattern(`^\S+ for \d[\d.]*(?:ms|[dhms])\b`)
	interruptText = screen.NewPattern(`^(?:Interrupted\b|(?:User )?rejected |(?:User )?declined to answer)`)
	// noticeText matches notices that can follow a turn's end, and are skipped.
	noticeText = screen.NewPattern(`^(?:Usage limit reached.* continu\w+ automatically|Unknown command|How is Claude doing)`)

	// errorText matches the starts of errors, which are all that identifies one on a screen without colours.
	errorText = screen.NewPattern(`^(?:API Error\b|Invalid API key|Invalid auth|Credit balance|Not logged in|Please run /login|` +
		`OAuth token|Login expired|Request timed out|Prompt is too long|Context limit reached|` +
		`There's an issue with the selected model|Unable to connect)`)
	limitText = screen.NewPattern(`^(?:You['’]ve (?:hit|reached) your|You['’]re out of|Your org is out of usage|` +
		`(?:\w+ ){0,2}(?:usage|\d+-hour|weekly|session) limit reached|` +
		`API Error:? (?:\(?429\b|Rate limit|[^·]*\(429\)|Server is temporarily limiting))`)
	networkText = screen.NewPattern(`^(?:API Error:? )?(?:\(?(?:Repeated )?5\d\d\b|Overloaded|Connection|Unable to connect|` +
		`Can't reach|Request timed out|No response|Network|Stream|fetch failed|The socket)|` +
		`\b(?:ECONN[A-Z]+|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|E[A-Z]+UNREACH)\b`)
)

// classifyError tells a rate limit, a network error and any other error apart by their text.
func classifyError(text string) types.Ending {
	switch {
	case limitText.Match(text):
		return types.EndLimited
	case networkText.Match(text):
		return types.EndUnreachable
	}
	return types.EndFailed
}
