package describe

import (
	"fmt"
	"path/filepath"
	"strings"

	"crux/internal/markdown"
	"crux/pkg/types"
)

const (
	maxAnswerBytes = 8000
	// maxListed limits each list in the section.
	maxListed = 15
)

// section returns crux's own part of a body. The agent's answer gets at most answerBytes of it.
func section(t Task, answerBytes int) string {
	blocks := []string{
		beginMarker,
		"### What crux checked",
		origin(t),
		list(proofs(t)),
		labelled("Risks", risks(t)),
		labelled("Left out of the commit", leftOut(t.LeftOut)),
	}
	if t.StackedOn != 0 {
		blocks = append(blocks, fmt.Sprintf("It is stacked on #%d. Merge that one first.", t.StackedOn))
	}
	answer := strings.TrimSpace(markdown.Clean(t.Summary))
	if t.Rounds > 0 && answer != "" && answerBytes > 0 {
		quoted := "> " + strings.ReplaceAll(answer, "\n", "\n> ")
		blocks = append(blocks, fmt.Sprintf("**The agent's answer to round %d of feedback**", t.Rounds), inert(quoted, t.Issue, answerBytes))
	}
	if t.Issue != 0 {
		blocks = append(blocks, fmt.Sprintf("Closes #%d", t.Issue))
	}
	return paragraphs(append(blocks, endMarker)...)
}

// origin says who has made the change, and which commit the proofs are of.
func origin(t Task) string {
	author := "crux"
	if t.Agent != "" {
		author = "The agent " + code(t.Agent)
	}
	text := fmt.Sprintf("%s wrote this change, as the task %s.", author, code(t.ID))
	if t.Commit != "" {
		text += fmt.Sprintf(" As of %.10s:", t.Commit)
	}
	return text
}

// proofs says what the change has passed, and what it has not been put to.
func proofs(t Task) []string {
	var lines []string
	for _, gate := range t.Gates {
		name := code(gate.Name) + " (" + code(gate.Run) + ")"
		if gate.Name == "" || strings.TrimSpace(gate.Name) == strings.TrimSpace(gate.Run) {
			name = code(gate.Run)
		}
		lines = append(lines, "The gate "+name+" passed.")
	}
	lines = atMost(lines)
	if len(t.Gates) == 0 {
		lines = append(lines, "**No gate ran**, as the team has none.")
	}
	if t.Check != "" {
		lines = append(lines, "The task's own check "+code(t.Check)+" passed.")
	}
	if len(t.Hooks) > 0 {
		lines = append(lines, "The repository's hooks passed: "+codeList(t.Hooks)+".")
	}
	switch {
	case t.IsVouchedFor:
		return append(lines, "A person sent it on, in place of a review.")
	case t.Reviewer != "":
		return append(lines, "The agent "+code(t.Reviewer)+" reviewed and passed it.")
	}
	return append(lines, "Nobody has reviewed it.")
}

func risks(t Task) (lines []string) {
	for _, risk := range t.Risks {
		line := code(string(risk)) + ": " + risk.Meaning()
		switch {
		case risk == types.RiskOutOfScope && len(t.OutOfScope) > 0:
			line += ": " + codeList(t.OutOfScope)
		case risk == types.RiskOldTestsFail && t.OldTests != nil:
			line += ". " + oldTests(*t.OldTests)
		}
		lines = append(lines, line+".")
	}
	return lines
}

// oldTests leaves out the gate's output, which shows the user's machine.
func oldTests(old types.OldTests) string {
	text := "With the earlier " + codeList(old.Files) + ", the gate " + code(old.Gate) + " fails"
	if old.FailsOnBase {
		text += ", as it does on the base"
	}
	return text + ". Check that the change of the tests was wanted"
}

func leftOut(all []types.LeftOut) (lines []string) {
	for _, left := range all {
		name := code(left.Path)
		if filepath.IsAbs(left.Path) {
			name = "A folder outside the repository"
		}
		lines = append(lines, name+": "+inert(strings.Join(strings.Fields(markdown.Clean(left.Reason)), " "), 0, 200))
	}
	return atMost(lines)
}

func codeList(names []string) string {
	var formatted []string
	for _, name := range names {
		formatted = append(formatted, code(name))
	}
	return strings.Join(atMost(formatted), ", ")
}

// atMost shortens a list to maxListed items, and counts the rest.
func atMost(items []string) []string {
	if len(items) <= maxListed {
		return items
	}
	return append(items[:maxListed], fmt.Sprintf("and %d more", len(items)-maxListed))
}

func list(items []string) string { return "- " + strings.Join(items, "\n- ") }

func labelled(label string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "**" + label + "**\n\n" + list(items)
}
