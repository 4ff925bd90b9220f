// This file holds the screen rules: the code that decides which state OpenCode's screen shows.
// If crux misreads a screen, fix it here.
//
// The function read tries the rules in this order, and the first that matches decides:
//
//  1. readOverlay: a window covers the conversation.
//  2. readDialog, if a dialog has replaced the input. For a new dialog, add a case there.
//  3. readInput: a turn is running, or the input would not send a prompt.
//  4. readIdle: the agent waits at its prompt. For a new error or limit, extend errorText,
//     limitText or networkText.
//
// To fix a misread screen:
//
//  1. While it shows, run `crux explain AGENT`. It prints the name of the rule that decided.
//  2. Save the output of `crux peek AGENT` as plugins/opencode/testdata/screens/STATE/manual-NAME.ansi,
//     where STATE is the state that it should have, such as blocked.
//  3. Beside it, write manual-NAME.json with the rule that should decide: `{"Want": {"Rule": "NAME"}}`.
//     For a prompt, add `"Idle": true`. The type want in plugins/internal/screentest has the other
//     fields, such as Ending for an error and Request for a permission.
//  4. Add or change a rule, until `go test ./plugins/opencode` passes. Match by position or style where
//     you can, since a reply can quote any text. Patterns ignore letter case.
//
// `crux peek` saves no colours, cursor or title. If your rule needs those, record the screen from
// the real agent instead: add a step to e2e/capture/opencode.go, and run
// `go run ./e2e/capture -agent opencode`.

package opencode

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
	"crux/plugins/screen"
)

// Read returns the state that a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	s = screen.WithoutPanel(s)
	if obs, found := readOverlay(s.Lines); found {
		return obs
	}
	l, found := findLayout(s.Lines)
	if !found {
		return kit.Unknown("")
	}
	status, isInput := l.status()
	if !isInput {
		return readDialog(l)
	}
	obs := readInput(l, status, s.Cursor)
	obs.Row = l.top + 1
	obs.Input, obs.Draft = l.draft(s.Cursor)
	return obs
}

// readOverlay recognises the views that cover the conversation while the input still looks ready.
func readOverlay(lines []types.Line) (types.Observation, bool) {
	if len(lines) > 1 && screen.HasPrefix(lines[0].Text, " Diff ") && screen.IsSolidLine(lines[1]) {
		return kit.Blocked("diff-view", "the diff viewer is open; Esc closes it", screen.Texts(lines[0])...), true
	}
	if title, line, found := findOverlay(lines); found {
		return kit.Blocked("overlay", title+" is open; Esc closes it", strings.TrimSpace(line.Text)), true
	}
	return types.Observation{}, false
}

var (
	questionKeys   = screen.NewPattern(`\benter\b.*\besc\b`)
	subagentFooter = screen.NewPattern(`Parent .*Prev .*Next`)
)

// readDialog reads a screen whose lowest block is not the input.
func readDialog(l layout) types.Observation {
	rows := slices.DeleteFunc(slices.Clone(l.block), func(line types.Line) bool { return rowText(line) == "" })
	if len(rows) == 0 || screen.Join(l.below) != "" {
		return kit.Unknown("")
	}
	title := rowText(rows[0])
	evidence := screen.Texts(rows...)
	withRequest := func(rule, detail string, request types.Request) types.Observation {
		obs := kit.Blocked(rule, detail, evidence...)
		obs.Request = &request
		return obs
	}
	buttons := screen.LastIndex(rows, buttonRow.MatchLine)
	switch {
	case screen.HasPrefix(title, "△ Always allow"):
		return kit.Blocked("always", "OpenCode asks whether to always allow this; Esc goes back", evidence...)
	case screen.HasPrefix(title, "△ Reject permission"):
		// This is the second step of refusing a subagent's request.
		request := types.Request{Summary: "Confirm the refusal of a subagent's request", Deny: []string{"Enter"}}
		return withRequest("reject", "OpenCode asks why a subagent was refused; Enter continues", request)
	case buttons > 0:
		mayBeCut := len(l.block) == maxDialogHeight || l.top == 0
		request := readPermission(rows[1:buttons], rows[buttons], mayBeCut)
		return withRequest("permission", "Permission required: "+request.Summary, request)
	case screen.HasPrefix(title, "△ Permission"):
		request := types.Request{Summary: hiddenSummary, Partial: true, Deny: []string{"Escape"}}
		return withRequest("permission", "Permission required; the pane is too small to show for what", request)
	case questionKeys.Match(joinRows(rows[max(len(rows)-3, 0):])):
		request := readQuestion(rows, l.top == 0)
		return withRequest("question", request.Summary, request)
	case subagentFooter.Match(joinRows(rows)):
		return kit.Blocked("subagent-view", "a subagent's session is open; Up goes back", evidence...)
	}
	return kit.Unknown("")
}

var (
	// progress starts the status line of a running turn. The second form shows when animations are off.
	progress    = screen.NewPattern(`^(?:[■⬝]|\[⋯)`)
	progressBar = screen.NewPattern(`[■⬝]+|^\[⋯\]?`)
	// In a narrow pane, any part of a retry's notice can be cut off.
	retrying = screen.NewPattern(`\[retr|retrying|attempt|#\d+\]`)
)

// readInput reads a screen that has an input. status is the lines under it.
func readInput(l layout, status []types.Line, cursor *types.Cursor) types.Observation {
	text := screen.Join(status)
	mode := rowText(l.block[len(l.block)-1])
	evidence := screen.Texts(status...)
	switch {
	case progress.Match(text) && retrying.Match(text):
		detail := strings.TrimSpace(progressBar().ReplaceAllString(text, " "))
		if classifyError(detail) == types.EndLimited {
			return kit.Observe(types.StateRateLimited, "limit-retry", detail, evidence...)
		}
		return kit.Observe(types.StateBusy, "retry", detail, evidence...)
	case progress.Match(text):
		return kit.Busy("progress", evidence...)
	case mode == "":
		return kit.Observe(types.StateStarting, "loading", "", evidence...)
	case strings.EqualFold(mode, "Shell"):
		return kit.Observe(types.StateReady, "shell-mode", "the input is in shell mode", evidence...)
	case screen.Contains(mode, "No provider selected"):
		return kit.Blocked("sign-in", "OpenCode has no model to use; type /connect in its pane, then Enter", mode)
	case cursor != nil && (cursor.Y < l.top || cursor.Y >= l.top+len(l.block)):
		return kit.Unknown("unfocused", evidence...)
	}
	return readIdle(l)
}

// readIdle reads a screen with an input and no sign of a running turn.
func readIdle(l layout) types.Observation {
	ending, detail, lines := lastTurn(l.conversation)
	evidence := append(screen.Texts(lines...), screen.Texts(l.block[len(l.block)-1])...)
	obs := kit.Idle(ending, evidence...)
	obs.Detail = detail
	return obs
}

// OpenCode shows a provider's error in the provider's own words.
var (
	limitText = screen.NewPattern(`\b429\b|rate.?limit|too many req|\bquota\b|usage (?:limit|exceeded)|limit reached|` +
		`resource.{1,10}exhausted|way too hot`)
	networkText = screen.NewPattern(`\b5\d\d\b|overloaded|internal (?:server )?error|unavailable|bad gateway|` +
		`cannot connect|unable to connect|connection|timed? ?out|fetch failed`)
	// errorText identifies any other error on a screen without colours.
	errorText = screen.NewPattern(`\berror\b|\binvalid\b|unauthori[sz]ed|forbidden|\bapi.key\b|\bcredit|not found|\brefuses?\b`)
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
