package describe

import (
	"fmt"
	"path/filepath"
	"strings"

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
		fmt.Sprintf("The agent %s wrote this change, as the task %s.", code(t.Agent), code(t.ID)),
		list(proofs(t)),
		labelled("Risks", risks(t.Risks)),
		labelled("Left out of the commit", leftOut(t.LeftOut)),
	}
	if t.StackedOn != "" {
		blocks = append(blocks, "It is stacked on the pull request of the task "+code(t.StackedOn)+". Merge that one first.")
	}
	answer := strings.TrimSpace(clean(t.Summary))
	if t.Rounds > 0 && answer != "" && answerBytes > 0 {
		quoted := "> " + strings.ReplaceAll(answer, "\n", "\n> ")
		blocks = append(blocks, fmt.Sprintf("**The agent's answer to round %d of feedback**", t.Rounds), inert(quoted, t.Issue, answerBytes))
	}
	if t.Issue != 0 {
		blocks = append(blocks, fmt.Sprintf("Closes #%d", t.Issue))
	}
	return paragraphs(append(blocks, endMarker)...)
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
		return append(lines, "A person sent it on with `crux task merge`.")
	case t.Reviewer != "":
		return append(lines, "The agent "+code(t.Reviewer)+" reviewed and passed it.")
	}
	return append(lines, "Nobody has reviewed it.")
}

var riskWords = map[types.Risk]string{
	types.RiskOldTestsFail: "It changes existing tests, and those tests fail on its code as they were before",
	types.RiskOutOfScope:   "It changes files that the task does not name",
	types.RiskFlakyGate:    "A gate failed, and passed when it was run again on the same files",
}

func risks(all []Risk) (lines []string) {
	for _, risk := range all {
		line := riskWords[risk.Kind] + " (" + code(string(risk.Kind)) + ")"
		if len(risk.Subjects) > 0 {
			line += ": " + codeList(risk.Subjects)
		}
		lines = append(lines, line+".")
	}
	return lines
}

func leftOut(all []types.LeftOut) (lines []string) {
	for _, left := range all {
		name := code(left.Path)
		if filepath.IsAbs(left.Path) {
			name = "A folder outside the repository"
		}
		lines = append(lines, name+": "+inert(strings.Join(strings.Fields(clean(left.Reason)), " "), 0, 200))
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
