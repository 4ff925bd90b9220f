//go:build e2e && agents

package e2e

import (
	"fmt"
	"testing"

	"crux/internal/api"
)

func TestGeminiOverACPReviewsClaudeInAPane(t *testing.T) {
	tm := newRealTeam(t, `
agents:
  coder: {plugin: claude, role: engineer}
  critic: {plugin: "lua:gemini", role: reviewer, permission: readonly}
routes: [{from: engineer, to: reviewer, template: "Review this: {{.Reply}}\nSAY:it looks right"}]`, claudeCode, geminiCLI)
	tm.crux("up")
	tm.ask("engineer", "SAY:the parser is fixed")
	tm.crux("wait", "--idle")
	review := tm.message("m2")
	equal(t, fmt.Sprint(review.From, ">", review.Agent, " ", review.Status, " ", review.Reply), "coder>critic done it looks right")
	contains(t, tm.request("Review this: the parser is fixed").Text, `from your teammate "coder"`)
	tm.awaitPane("critic", "it looks right")
	tm.awaitTeam("both agents' tokens", func(api.Team) bool { return len(decode[api.Usage](tm.team, "usage").Agents) == 2 })
}
