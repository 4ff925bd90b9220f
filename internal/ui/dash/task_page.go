package dash

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

// The tabs of an opened task.
const (
	aboutTab = iota
	storyTab
	threadTab
	diffTab
	gatesTab
	tabCount
)

// How many lines of a diff or a log are shown, and how many characters of each.
const maxShownLines, maxLineLength = 3000, 1000

// taskPage is one task in full, while it is open.
type taskPage struct {
	id           string
	isOpen       bool
	tab          int
	text         scroll
	conversation conversation
	// diff is nil until it has come.
	diff  []styled
	gates gateRuns
	story taskStory
	// lines caches the tab's text, wrapped to width, since wrapping a long one is slow.
	lines []string
	width int
}

type styled struct{ style, text string }

func (p *taskPage) openTab(tab int) {
	p.isOpen = true
	p.tab = (tab + tabCount) % tabCount
	p.text = scroll{}
	p.lines = nil
}

func (p *taskPage) keys() []binding {
	return append(p.text.keys(), []binding{
		{"up k", "a line up", "", func() { p.text.top-- }},
		{"down j", "a line down", "", func() { p.text.top++ }},
		{"home g", "", "", func() { p.text.top = 0 }},
		{"end G", "", "", func() { p.text.top = p.text.length }},
		{"esc", "back to the board", "back", func() { p.isOpen = false }},
		{"right l", "next tab: story, thread, diff…", "next tab", func() { p.openTab(p.tab + 1) }},
		{"left h", "previous tab", "", func() { p.openTab(p.tab - 1) }},
		{"S", "", "", func() { p.openTab(storyTab) }},
		{"v", "", "", func() { p.openTab(diffTab) }},
		{"L", "", "", func() { p.openTab(gatesTab) }},
		{"[", "the gates' earlier run", when(p.tab == gatesTab, "earlier"), func() { p.selectRun(-1) }},
		{"]", "their later run", when(p.tab == gatesTab, "later"), func() { p.selectRun(1) }},
	}...)
}

func (p *taskPage) selectRun(by int) {
	p.openTab(gatesTab)
	p.gates.selectRun(by)
}

func (p *taskPage) follow(m *model, t task) {
	if p.id != t.ID {
		*p = taskPage{id: t.ID}
	}
	switch {
	case !p.isOpen:
	case p.tab == storyTab:
		p.story.follow(m, t, func() { p.lines = nil })
	case p.tab == threadTab && t.Thread != "":
		p.conversation.follow(m, t.Thread)
	case p.tab == gatesTab && t.Branch != "":
		p.gates.follow(m, t, func() { p.lines = nil })
	case p.tab == diffTab && t.Branch != "":
		key := fmt.Sprint(t.ID, t.Status, t.Updated.UnixNano(), m.outages)
		m.follow("diff", key, func(ctx context.Context, apply func(func())) {
			found, err := api.TaskDiff.Do(ctx, m.client, api.TaskRequest{ID: t.ID})
			diff := diffLines(found)
			if err != nil {
				diff = []styled{{alarm, err.Error()}}
			}
			apply(func() {
				p.diff = diff
				p.lines = nil
			})
		})
	}
}

func diffLines(found api.Diff) (diff []styled) {
	if found.Diff == "" {
		return []styled{{dim, "It has no change."}}
	}
	inHunk := false // in a hunk, "--- x" is a removed line and not a heading
	for line := range strings.Lines(found.Diff) {
		if len(diff) == maxShownLines {
			return append(diff, styled{amber, "The rest is left out. `crux task diff " + found.ID + "` has all."})
		}
		inHunk = line[0] == '@' || inHunk && !strings.HasPrefix(line, "diff ")
		style := cmp.Or(when(strings.HasPrefix(line, "diff "), bold), dim)
		if inHunk {
			style = map[byte]string{'@': accent, '+': green, '-': red}[line[0]]
		}
		diff = append(diff, styled{style, truncateLine(strings.TrimRight(line, "\r\n"))})
	}
	return diff
}

func truncateLine(line string) string {
	start := fmt.Sprintf("%.*s", maxLineLength, line)
	return start + when(len(start) < len(line), "…")
}

// cached returns the tab's lines at a width, and calls wrap only if those are not known.
func (p *taskPage) cached(width int, wrap func() []string) []string {
	if p.lines == nil || p.width != width {
		p.lines = wrap()
		p.width = width
	}
	return p.lines
}

// wrap returns a tab's text at a width.
func (p *taskPage) wrap(text []styled, width int) []string {
	return p.cached(width, func() (lines []string) {
		for _, line := range text {
			lines = append(lines, hardWrap(line.style, line.text, width)...)
		}
		return lines
	})
}

func (p *taskPage) draw(t task, next string, width, height int) []string {
	inner := width - boxColumns
	var lines []string
	switch {
	case p.tab == aboutTab:
		lines = describeTask(t, next, inner, height/2)
	case p.tab == storyTab:
		lines = p.cached(inner, func() []string { return p.story.wrap(t.ID, inner) })
	case p.tab == threadTab && t.Thread != "":
		for i, text := range p.conversation.wrap(inner) {
			lines = append(lines, messageHeading(p.conversation.messages[i], false, inner))
			lines = append(lines, text...)
			lines = append(lines, "")
		}
	case p.tab == diffTab && t.Branch != "":
		lines = p.wrap(p.diff, inner)
	case p.tab == gatesTab && t.Branch != "":
		lines = p.wrap(p.gates.text, inner)
	default:
		lines = []string{paint(dim, "It has not started yet.")}
	}
	bar := ""
	for tab, name := range [tabCount]string{" Task ", " Story ", " Thread ", " Diff ", " Gates "} {
		bar += paint(when(tab == p.tab, highlight), name) + " "
	}
	lines = append([]string{bar, ""}, p.text.draw(lines, height-boxRows-2)...)
	return box(accent, taskTitle(t), p.text.position(), lines, width, height)
}

// drawPreview draws as much of a task as fits below the board.
func drawPreview(t task, next string, width, height int) []string {
	lines := describeTask(t, next, width-boxColumns, height-boxRows-1)
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	more := len(lines) - (height - boxRows)
	return box(dim, taskTitle(t), when(more > 0, paint(amber, fmt.Sprintf("↓ %d more · enter", more))), lines, width, height)
}

func taskTitle(t task) string {
	style, sign := taskStyle(t)
	return paint(bold, oneLine(t.ID)) + " " + paint(style, sign+" "+statusText(t)) +
		paint(dim, " · "+oneLine(cmp.Or(t.Agent, "for "+t.To))+" · "+shortTime(t.Updated))
}

// describeTask lists a task's fields, beginning with the reason for its status and with next, the person's next
// step. A reason of more than maxReasonLines, such as a gate's output, is cut to its first line and its end, and
// repeated in full after the other fields.
func describeTask(t task, next string, width, maxReasonLines int) []string {
	const margin = 9
	part := func(label, style, text string) (lines []string) {
		text = strings.TrimSpace(text)
		if text == "" {
			return nil
		}
		start := fmt.Sprintf("%.*s", maxTextLength, text)
		for i, line := range paragraph(style, start+when(len(start) < len(text), "…"), width-margin) {
			lines = append(lines, fit(paint(dim, when(i == 0, label)), margin)+line)
		}
		return append(lines, "")
	}
	var whole []string
	why := reasonText(t.WaitsFor, t.Detail)
	style := amber
	if columnOf(t) == columnNeedsYou || t.WaitsFor.NeedsPerson() {
		style = red
	}
	reason := part("Reason", style, why)
	maxReasonLines = max(maxReasonLines, 3)
	if len(reason) > maxReasonLines+1 {
		whole = part("In full", "", why)
		reason = slices.Concat(reason[:1], []string{fit("", margin) + paint(dim, "…")}, tail(reason, maxReasonLines-1))
	}
	var facts []string
	for _, fact := range format.TaskFacts(t) {
		facts = append(facts, part(fact.Name, "", fact.Text)...)
	}
	return slices.Concat(reason,
		part("Next", accent, next),
		part("Risks", amber, format.TaskRisks(t)),
		part("Left out", amber, types.ListLeftOut(t.LeftOut, 20, "\n")),
		part("Title", "", when(!strings.HasPrefix(t.Text, strings.TrimSuffix(t.Title, "…")), t.Title)),
		part("Task", "", t.Text),
		part("Summary", "", when(!strings.Contains(why, strings.TrimSpace(t.Summary)), t.Summary)),
		facts,
		part("Branch", "", when(t.Branch != "", t.Branch+" → "+t.Base+when(t.Commit != "", fmt.Sprintf(", as %.10s", t.Commit)))),
		part("Tries", "", when(t.Retries+t.Rounds > 0, fmt.Sprintf("sent back %d×, reviewed %d×", t.Retries, t.Rounds))),
		whole)
}
