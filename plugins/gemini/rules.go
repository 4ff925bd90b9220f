// This file holds the screen rules: the code that decides which state Gemini CLI's screen shows.
// If crux misreads a screen, fix it here.
//
// The function read tries the rules in this order, and the first that matches decides:
//
//  1. readDialog, if the screen ends in a dialog. For a new dialog, add a case there.
//  2. readInput: a turn is running, the input would not send a prompt, or Gemini CLI is starting.
//  3. readIdle: the agent waits at its prompt. For a new limit or network error, extend
//     limitText or networkText.
//
// To fix a misread screen:
//
//  1. While it shows, run `crux explain AGENT`. It prints the name of the rule that decided.
//  2. Save the output of `crux peek AGENT` as plugins/gemini/testdata/screens/STATE/manual-NAME.ansi,
//     where STATE is the state that it should have, such as blocked.
//  3. Beside it, write manual-NAME.json with the rule that should decide: `{"Want": {"Rule": "NAME"}}`.
//     For a prompt, add `"Idle": true`. The type want in plugins/internal/screentest has the other
//     fields, such as Ending for an error and Request for a permission.
//  4. Add or change a rule, until `go test ./plugins/gemini` passes. Match by position or style where
//     you can, since a reply can quote any text. Patterns ignore letter case.
//
// `crux peek` saves no colours, cursor or title. If your rule needs those, record the screen from
// the real agent instead: add a step to e2e/capture/gemini.go, and run
// `go run ./e2e/capture -agent gemini`.

package gemini

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
	"crux/plugins/screen"
)

var loading = screen.NewPattern(`^ ?[\x{2801}-\x{28ff}] (?:Resuming session|Initializing|Connecting to MCP|Loading extensions)`)

// Read returns the state that a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	s = normalize(s)
	title := strings.TrimSpace(s.Title)
	input, found := findInput(s)
	if !found {
		if d, found := findDialog(s.Lines); found {
			return readDialog(d)
		}
		if i := screen.LastIndex(s.Lines, loading.MatchLine); i >= 0 {
			return kit.Observe(types.StateStarting, "loading", "", s.Lines[i].Text)
		}
		return kit.Unknown("no-input")
	}
	// A setting can keep the input on the screen below a request.
	isReadyOrWorking := strings.HasPrefix(title, "◇") || strings.HasPrefix(title, "✦")
	d, found := findDialog(input.conversation)
	if found && d.isRequest() && !isReadyOrWorking {
		return readDialog(d)
	}
	obs := readInput(input, title)
	obs.Row = input.Row
	obs.Input, obs.Draft = input.draft(s.Cursor)
	return obs
}

var (
	// questionHeader and questionHint match the first and the last words of a model's question.
	questionHeader = screen.NewPattern(`^Answer Questions ?`)
	questionHint   = screen.NewPattern(`Esc to cancel$`)

	onceChoice   = screen.NewPattern(`^Allow once$`)
	stopChoice   = screen.NewPattern(`^Stop(?:$| - )`)
	trustChoice  = screen.NewPattern(`^Trust folder`)
	signInChoice = screen.NewPattern(`^Sign in with`)
	// noModel matches the dialog for an unavailable model, which has the same choices as that for a limit.
	noModel  = screen.NewPattern(`not found or is invalid|not available|have access to`)
	limitTip = screen.NewPattern(` /(?:stats|model|auth) .*`)
)

// readDialog reads a screen that ends in a dialog.
func readDialog(d dialog) types.Observation {
	text := screen.Join(d.text)
	evidence := screen.Texts(d.rows...)
	withRequest := func(rule string, request types.Request) types.Observation {
		obs := kit.Blocked(rule, request.Summary, evidence...)
		obs.Request = &request
		return obs
	}
	switch {
	case d.hasTop && questionHeader.Match(text), !d.hasTop && questionHint.Match(screen.Join(d.rows)):
		return withRequest("question", d.question())
	case d.key(onceChoice) != nil || d.isRequest():
		return withRequest("permission", d.permission())
	case d.key(stopChoice) != nil && !noModel.Match(text):
		obs := kit.Observe(types.StateRateLimited, "limit-dialog", limitTip().ReplaceAllString(text, ""), evidence...)
		obs.WaitKeys = d.key(stopChoice)
		return obs
	case d.key(trustChoice) != nil:
		return kit.Blocked("trust", "Gemini CLI asks whether to trust this folder; 1 accepts", evidence...)
	case screen.HasPrefix(text, "Do you trust the following folders"):
		return kit.Blocked("trust", "Gemini CLI asks whether to trust further folders; 2 accepts for good", evidence...)
	case d.key(signInChoice) != nil:
		return kit.Blocked("sign-in", "Gemini CLI asks how to sign in; the number of a choice picks it", evidence...)
	}
	return kit.Blocked("dialog", d.rows[0].Text+"; answer it in the pane", evidence...)
}

var (
	spinner    = screen.NewPattern(`^ ?[\x{2801}-\x{28ff}] `)
	cancelHint = screen.NewPattern(`\(esc to cancel, \d`)
	queuedText = screen.NewPattern(`prompts will be queued`)
	// fileCount matches the count of GEMINI.md files, which appears beside the mode as start-up ends.
	fileCount = screen.NewPattern(`\d+ \S+ file`)
)

// readInput reads a screen that has an input box.
func readInput(input inputBox, title string) types.Observation {
	entries := parseEntries(input.conversation)
	prompt := screen.Texts(input.Lines[0])
	switch {
	// The title also asks for action when a command has fallen silent for 30s, as any server does. The timer then still runs.
	case strings.HasPrefix(title, "✋") && !slices.ContainsFunc(input.status, cancelHint.MatchLine):
		return kit.Blocked("title", "Gemini CLI waits for an answer in its pane", title)
	case slices.ContainsFunc(input.status, spinner.MatchLine) || slices.ContainsFunc(input.status, cancelHint.MatchLine):
		return kit.Busy("spinner", screen.Texts(input.status...)...)
	case strings.HasPrefix(title, "✦") || strings.HasPrefix(title, "⏲"):
		return kit.Busy("title", title)
	case isQueuedAtStartup(entries):
		return kit.Observe(types.StateBusy, "queued", "a prompt waits for Gemini CLI and its MCP servers to start", prompt...)
	case input.Mark == "!":
		return kit.Blocked("shell-mode", "the input is in shell mode; Esc leaves it", prompt...)
	case input.Mark == "(r:)":
		return kit.Blocked("history-search", "a search of past prompts is open; Esc closes it", prompt...)
	case screen.HasPrefix(input.firstRow(), "  Press 'i'"):
		return kit.Blocked("vim-mode", "the input is in Vim's normal mode; i leaves it", prompt...)
	case isFirstFrame(input, entries, title):
		return kit.Observe(types.StateStarting, "first-frame", "", prompt...)
	}
	return readIdle(entries, prompt)
}

// isQueuedAtStartup reports whether a prompt was sent during start-up, and its turn has not yet begun.
func isQueuedAtStartup(entries []entry) bool {
	for _, e := range slices.Backward(entries) {
		switch {
		case e.mark == markInfo && queuedText.Match(e.text()):
			return true
		case e.mark == markPrompt || e.mark == markReply || e.mark == markTool:
			return false
		}
	}
	return false
}

// bannerTitle is what crux puts in the pane's title if the user has not switched the banner off.
const bannerTitle = "crux"

// isFirstFrame reports whether Gemini CLI has drawn its input but not yet its banner. Until the
// banner shows, resuming a session can still replace the input, and a paste would be lost.
func isFirstFrame(input inputBox, entries []entry, title string) bool {
	hasContent := slices.ContainsFunc(entries, func(e entry) bool { return e.mark != markWarning })
	if input.mode == nil || hasContent {
		return false
	}
	awaitsBanner := input.hasFreeRows && strings.HasSuffix(strings.ToLower(title), "("+bannerTitle+")")
	return awaitsBanner || !fileCount.Match(screen.Join(input.mode))
}

// readIdle reads a screen with an input box and no sign of a running turn.
func readIdle(entries []entry, prompt []string) types.Observation {
	ending, last := lastTurn(entries)
	obs := kit.Idle(ending, prompt...)
	if obs.State != types.StateReady {
		obs.Detail = last.text()
		obs.Evidence = append(screen.Texts(last.lines...), prompt...)
	}
	return obs
}

// The texts with which a turn ends. lastTurn looks for them in the conversation.
const (
	apiError    = "[API Error"
	failureNote = "This request failed"
)

var (
	cancelText = screen.NewPattern(`^(?:Request cancelled|User cancelled)`)
	limitText  = screen.NewPattern(`"code": ?429\b|RESOURCE_EXHAUSTED|Please wait and try again later|Possible quota limitations|` +
		`(?:exhausted|exceeded|reached) your (?:\S+ ){0,2}(?:quota|capacity)|Usage limit reached`)
	networkText = screen.NewPattern(`"code": ?5\d\d\b|Status: (?:INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED)|status: 5\d\d\b|` +
		`fetch failed|Error: terminated|\b(?:ECONN[A-Z]+|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|E[A-Z]+UNREACH)\b`)
)

// classifyError tells a network error, a rate limit and any other error apart by their text.
func classifyError(text string) types.Ending {
	switch {
	case networkText.Match(text):
		return types.EndUnreachable
	case limitText.Match(text):
		return types.EndLimited
	}
	return types.EndFailed
}
