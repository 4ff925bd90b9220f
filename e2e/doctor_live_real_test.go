//go:build e2e && agents

package e2e

import "testing"

// The mock model runs what follows BASH: in a gate's comment, and only in the message that has it.
func TestARehearsalWithRealAgents(t *testing.T) {
	withModel := newRealTeam(t, `
agents:
  asks: {plugin: claude, worktree: true}
  allowed: {plugin: claude, worktree: true, allow: [./gate.sh]}
  confined: {plugin: codex, worktree: true, sandbox: true}
  stranger: {plugin: claude, workdir: ../logs}
gates: ['./gate.sh # BASH:./gate.sh']`, claudeCode, codexCLI)
	withModel.write(withModel.root+"/gate.sh", "#!/bin/sh\necho built >built\n")
	withModel.run("chmod", "+x", "gate.sh")
	tm := inRepository(withModel.team)
	tm.git("update-index", "--chmod=+x", "gate.sh")
	tm.git("commit", "--allow-empty", "-m", "Make the gate executable")
	tm.expectFinding(tm.rehearse(1),
		"failure approval: asks asks: Bash: ./gate.sh", "ok turn: allowed runs the gates", "ok turn: confined runs the gates",
		"failure dialog: stranger waits at a dialog")
}

func TestARehearsalRespectsABudgetAndTheUsersSettingsForGemini(t *testing.T) {
	withModel := newRealTeam(t, "agents: {spent: {plugin: codex, budget: {tokens: 1}}}", codexCLI, geminiCLI)
	tm := inRepository(withModel.team)
	tm.crux("up")
	tm.ask("spent", "hello")
	tm.crux("down")
	tm.configure("agents: {spent: {plugin: codex, budget: {tokens: 1}}, lead: {plugin: gemini}}")
	tm.expectFinding(tm.rehearse(1), "failure budget: spent's", "warning turn: spent took no turn", "ok turn: lead takes a turn")
	equal(t, withModel.exists(".gemini"), false)
}
