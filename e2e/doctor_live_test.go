//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/internal/setup/doctor"
)

// rehearse runs `crux doctor --live`, and checks its exit status and that it leaves nothing behind.
func (tm taskTeam) rehearse(status int) []doctor.Finding {
	tm.Helper()
	const state = `git status --porcelain --ignored; git worktree list; git for-each-ref refs/heads; cat .git/config; ls .git/hooks`
	before := tm.shell(state)
	result := tm.try("doctor", "--live", "--json")
	findings := unmarshal[struct{ Findings []doctor.Finding }](tm.team, result.out).Findings
	tm.Log(result.out)
	equal(tm, result.status, status)
	equal(tm, tm.shell(state), before)
	return findings
}

// expectFinding looks for a finding, given as "LEVEL CHECK: PART OF ITS MESSAGE OR FIX".
func (tm taskTeam) expectFinding(findings []doctor.Finding, wanted ...string) {
	tm.Helper()
	for _, want := range wanted {
		kind, part, _ := strings.Cut(want, ": ")
		isWanted := func(f doctor.Finding) bool {
			return fmt.Sprint(f.Level, " ", f.Check) == kind && strings.Contains(f.Message+"; "+f.Fix, part)
		}
		if !slices.ContainsFunc(findings, isWanted) {
			tm.Errorf("no finding %q", want)
		}
	}
}

func TestARehearsalNamesWhatWouldWaitForAPerson(t *testing.T) {
	hook := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(hook.Close)
	tm := startTasks(t, `
agents:
  dev: {plugin: worker, worktree: true, restart: never}
  lead: {plugin: fake}
worktrees: {setup: 'echo $CRUX_PORT >port; git config core.hooksPath .husky', teardown: 'echo torn >>~/teardowns'}
gates: [check]
merge: manual
notify: {command: [sh, -c, 'cat >~/notice'], webhook: '`+hook.URL+`'}`)
	tm.job("none", `hold forever >/dev/null 2>&1 & echo $! >~/stray; [ $(cat port) = $CRUX_PORT ] && pwd >~/turn`)
	tm.crux("pause", "lead")
	tm.write(tm.path("shared.txt"), "unfinished\n")
	tm.shell(`ssh-keygen -q -t ed25519 -N secret -f ~/key
		git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true`)
	tm.awaitState("lead", "ready")
	events := len(tm.events())

	tm.expectFinding(tm.rehearse(1),
		"ok gates: `check` passes on main", "ok turn: dev is told to run the gates", "ok turn: lead takes a turn",
		"warning checkout: shared.txt", "failure signing: ssh-add", "failure team: crux resume lead",
		"warning night: restart: never", "warning night: merge: manual",
		"ok notify: by command", "failure notify: by webhook was not delivered: the server answered 404")
	contains(t, tm.readFile(filepath.Join(tm.home, "turn")), "shop-crux/")
	contains(t, tm.readFile(filepath.Join(tm.home, "notice")), "this is a test")
	equal(t, strings.Count(tm.readFile(filepath.Join(tm.home, "teardowns")), "torn"), 2)
	contains(t, tm.prompts("none")[0], "check")
	equal(t, len(tm.events()), events)
	equal(t, tm.isAlive(tm.atoi(strings.TrimSpace(tm.readFile(filepath.Join(tm.home, "stray"))))), false)
}

func TestARehearsalFindsAFailingHookAndAnUnfinishedMerge(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, "agents: {dev: {plugin: fake, worktree: true}}")
	tm.shell(`printf '#!/bin/sh\nexit 1\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; git rev-parse HEAD >.git/MERGE_HEAD`)
	tm.expectFinding(tm.rehearse(1), "failure hooks: pre-commit", "failure checkout: a merge is in progress")
}

func TestAnInterruptedRehearsalLeavesNothing(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, oneWorker)
	tm.job("none", "hold turn")
	wait := tm.start("", "sh", "-c", `echo $$ >~/pid; exec "$0" doctor --live`, cruxBinary)
	agent := tm.awaitHeld("turn")
	tm.shell("kill -INT $(cat ~/pid)")
	contains(t, wait().err, "interrupted")
	equal(t, tm.isAlive(agent), false)
	equal(t, strings.Count(tm.git("worktree", "list"), "\n"), 0)
}
