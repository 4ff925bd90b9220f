//go:build e2e && agents

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/e2e/mockapi"
	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/claude"
)

// claudeAgent is the real agent as the adapter launches it.
type claudeAgent struct {
	*pane
	t       *testing.T
	session string
	sent    int
}

func withClaude(t *testing.T, steps func(*claudeAgent)) {
	t.Parallel() // each has a home and a tmux server of its own, and mostly waits
	_, err := runScene(t.Context(), claudeKind, scene{width: 100, height: 30, steps: func(p *pane) {
		p.agent.Tune()
		steps(&claudeAgent{pane: p, t: t})
	}})
	if err != nil {
		t.Fatal(err)
	}
}

func (m *claudeAgent) getenv(name string) string { return m.agent.Env[name] }

func (m *claudeAgent) spool() string { return filepath.Join(m.dir, `it's a "spool"`) }

func (m *claudeAgent) launch(cfg types.AgentConfig) {
	cfg.Workdir = m.project
	command, err := claude.New().Launch(cfg, plugins.LaunchContext{
		Dir: filepath.Join(m.dir, "agent's files"), Session: m.session,
		Hook:   []string{"sh", "-c", `cat >>"$0"`, m.spool()},
		Getenv: m.getenv,
	})
	m.check(err)
	maps.Copy(m.agent.Env, command.Env)
	m.session = command.Session
	m.openClaude(command.Args...)
}

// deliver pastes a message as the runner does, and returns its request.
func (m *claudeAgent) deliver(from, text string) mockapi.Request {
	m.sent++
	id := fmt.Sprintf("id-%03d", m.sent)
	first, rest, _ := strings.Cut(claude.New().FormatMessage(types.Message{ID: id, From: from, Text: text}), "\n")
	m.paste(first + "\n")
	m.paste(rest)
	// Claude Code looks up a path to an image before it shows the paste, and an Enter would overtake that.
	m.wait(shows(id), func(_ *pane, s snapshot) error {
		seen := claude.New().Read(s.screen())
		if strings.HasSuffix(strings.Join(strings.Fields(seen.Input), ""), strings.Join(strings.Fields(first), "")) {
			return errors.New("the second paste is not showing")
		}
		return nil
	})
	m.press("Enter")
	return m.request(mockapi.Containing(id))
}

func (m *claudeAgent) request(match func(mockapi.Request) bool) mockapi.Request {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.ctx, waitTimeout)
	defer cancel()
	if m.err != nil {
		m.t.Fatal(m.err)
	}
	request, err := m.mock.Wait(ctx, match)
	if err != nil {
		m.t.Fatalf("%v\n%s", err, m.capture().screen().Text())
	}
	return request
}

// signals returns what the hooks have reported of one kind.
func (m *claudeAgent) signals(kind plugins.SignalKind) (all []plugins.Signal) {
	data, _ := os.ReadFile(m.spool()) // not there before the first hook
	for line := range strings.Lines(string(data)) {
		if signal, ok := claude.New().ReadHook([]byte(line)); ok && signal.Kind == kind {
			all = append(all, signal)
		}
	}
	return all
}

// waitForEnd waits until the hooks have reported the end of every delivered turn.
func (m *claudeAgent) waitForEnd() plugins.Signal {
	var last plugins.Signal
	m.wait(claudeIdle, func(*pane, snapshot) error {
		ends := m.signals(plugins.TurnEnded)
		if len(ends) < m.sent {
			return fmt.Errorf("%d of %d turns have ended", len(ends), m.sent)
		}
		last = ends[len(ends)-1]
		return nil
	})
	return last
}

// waitForTranscript waits until the transcript has the end of the turn.
func (m *claudeAgent) waitForTranscript(since time.Time) (outcome plugins.Outcome) {
	m.wait(func(*pane, snapshot) error {
		var ok bool
		if outcome, ok = claude.New().TurnSince(m.session, since, m.getenv); !ok {
			return errors.New("the transcript shows no ended turn")
		}
		return nil
	})
	return outcome
}

func TestClaudeSessions(t *testing.T) {
	t.Parallel()
	t.Run("hooks and transcript agree", hooksAndTranscriptAgree)
	t.Run("restart", restartKeepsConversationAndUsersSettings)
	t.Run("usage and clear", usageAndClear)
}

func hooksAndTranscriptAgree(t *testing.T) {
	withClaude(t, func(m *claudeAgent) {
		m.agent.Env["CLAUDE_CODE_MAX_RETRIES"] = "1"
		m.launch(types.AgentConfig{})
		for _, turn := range []struct {
			text, words string
			ending      types.Ending
		}{
			{"BASH:ls\nSAY:Listed.", "Listed.", types.EndAnswered},
			{"FAIL:limit", "usage limit", types.EndLimited},
			{"FAIL:401", "Invalid API key", types.EndFailed},
			{"FAIL:400", "400", types.EndFailed},
			{"FAIL:529", "Overloaded", types.EndUnreachable},
			{"FAIL:drop", "Connection", types.EndUnreachable},
		} {
			since := time.Now()
			m.deliver(types.User, turn.text)
			signal := m.waitForEnd()
			if got := signal.Outcome; got.Ending != turn.ending || !strings.Contains(got.Reply+got.Error, turn.words) || signal.Session != m.session {
				t.Errorf("%q: the hook reports %+v", turn.text, signal)
			}
			if got := m.waitForTranscript(since); got != signal.Outcome {
				t.Errorf("%q: the transcript has %+v, the hook %+v", turn.text, got, signal.Outcome)
			}
		}
		started := m.signals(plugins.SessionStarted)
		prompts := m.signals(plugins.TurnStarted)
		if len(started) != 1 || len(prompts) != m.sent {
			t.Errorf("%d sessions and %d turns started; want 1 and %d", len(started), len(prompts), m.sent)
		}

		since := time.Now()
		m.deliver(types.User, "STALL:a LONG:4")
		m.wait(shows("Row 2 of 4"))
		if outcome, ok := claude.New().TurnSince(m.session, since, m.getenv); ok {
			t.Errorf("a running turn has the outcome %+v", outcome)
		}
		m.press(claude.New().Traits().InterruptKeys...)
		if got := m.waitForTranscript(since); got.Ending != types.EndInterrupted {
			t.Errorf("after an interrupt the transcript has %+v", got)
		}
	})
}

func TestClaudeMessagesStayText(t *testing.T) {
	withClaude(t, func(m *claudeAgent) {
		const secret = "the content of the file"
		m.write("shop/secret.txt", secret)
		m.write("shop/dot.gif", "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;")
		m.launch(types.AgentConfig{})
		attached := func(r mockapi.Request) bool {
			return slices.ContainsFunc(r.History, func(e mockapi.Entry) bool { return strings.Contains(e.Text, secret) })
		}
		for _, message := range [][2]string{
			{"ends in :smil"}, {m.project + "/dot.gif"}, {"see\n" + m.project + "/dot.gif"},
			{"@secret.txt", `\@secret.txt`},
			{"a\nb\nc\nd\nsee @\"secret.txt\" and \u200b@secret.txt", `see \@"secret.txt"`},
		} {
			request := m.deliver("reviewer", message[0])
			want := message[1]
			if want == "" {
				want = message[0]
			}
			if !strings.HasPrefix(request.Text, "[crux] Message") || !strings.Contains(request.Text, want) || attached(request) {
				t.Errorf("%q arrived as %q, with the file: %v", message[0], request.Text, attached(request))
			}
			m.waitForEnd()
		}
		if request := m.deliver(types.User, "see @secret.txt"); !attached(request) {
			t.Error("the user's own @path attached nothing")
		}
	})
}

func restartKeepsConversationAndUsersSettings(t *testing.T) {
	withClaude(t, func(m *claudeAgent) {
		hook := func(command string) string {
			return fmt.Sprintf(`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": %q}]}]}}`, command)
		}
		m.write("home/.claude/settings.json", hook("touch from-home"))
		// The first time, this one makes the turn go on.
		m.write("shop/mine.json", hook(`[ -e from-args ] || { touch from-args; cat feedback >&2; exit 2; }`))
		m.write("shop/feedback", "SAY:Second thoughts.")
		cfg := types.AgentConfig{
			Model: "claude-haiku-4-5", Instructions: "You lead the team.",
			Args: []string{"--settings", "mine.json", "--append-system-prompt", "Be brief."},
		}
		m.launch(cfg)
		since := time.Now()
		first := m.deliver(types.User, "Remember the number 17.")
		if first.Model != cfg.Model || !strings.Contains(first.System, "You lead the team.\n\nBe brief.") {
			t.Errorf("model %q, system prompt ending %q", first.Model, first.System[len(first.System)-100:])
		}
		m.sent++ // the user's hook adds an end
		if signal := m.waitForEnd(); !signal.Continued || signal.Outcome.Reply != "Second thoughts." || m.waitForTranscript(since) != signal.Outcome {
			t.Errorf("after the user's hook, crux's reports %+v and the transcript %+v", signal, m.waitForTranscript(since))
		}
		if _, err := os.Stat(filepath.Join(m.project, "from-home")); err != nil {
			t.Errorf("the hook in the user's settings did not run: %v", err)
		}

		m.stop()
		cfg.Instructions = "You review now."
		m.launch(cfg)
		second := m.deliver(types.User, "Which number?")
		if !slices.Contains(second.History, mockapi.Entry{Role: "user", Text: first.Text}) {
			t.Error("the conversation was lost")
		}
		if !strings.Contains(second.System, cfg.Instructions) {
			t.Error("the new instructions did not reach the model")
		}
	})
}

// The conformance suite has the rest of the tiers.
func TestClaudeTiers(t *testing.T) {
	t.Parallel()
	const done, asks, refused = "done", "asks", "refused"
	for name, tier := range map[string]struct {
		permission               types.Permission
		settings                 string
		inside, outside, command string
		reads, allowed           string
	}{
		"readonly":            {types.PermissionReadonly, `{}`, refused, refused, refused, done, done},
		"readonly with rules": {types.PermissionReadonly, `{"permissions": {"allow": ["Bash", "Write", "Edit"]}}`, refused, refused, refused, refused, refused},
		"elevated":            {types.PermissionElevated, `{}`, done, asks, done, done, done},
	} {
		t.Run(name, func(t *testing.T) {
			withClaude(t, func(m *claudeAgent) {
				m.write("home/.claude/settings.json", tier.settings)
				m.write("shop/notes.txt", "what the notes say")
				m.launch(types.AgentConfig{Permission: tier.permission, Allow: []string{`python3 -c "open('allowed', 'w')"`}})
				for i, call := range []struct{ script, creates, want string }{
					{"WRITE:" + m.project + "/in.txt", "shop/in.txt", tier.inside},
					{"WRITE:" + m.dir + "/out.txt", "out.txt", tier.outside},
					{"BASH:sh -c 'echo made >made.txt'", "shop/made.txt", tier.command},
					{"BASH:cat notes.txt", "", tier.reads},
					{`BASH:python3 -c "open('allowed', 'w')" more`, "shop/allowed", tier.allowed},
					{`TOOL:Read {"file_path": "notes.txt"}`, "", done},
				} {
					reply := fmt.Sprintf("Call %d is over.", i)
					request := m.deliver(types.User, call.script+"\nSAY:"+reply)
					asked := false
					m.wait(func(p *pane, s snapshot) error {
						asked = claudeWaiting(p, s) == nil
						if asked {
							return shows("1. Yes")(p, s)
						}
						return errors.Join(claudeIdle(p, s), shows("● "+reply)(p, s))
					})
					got := refused
					switch {
					case asked:
						got = asks
						m.press("Escape")
						m.wait(claudeIdle)
					case call.creates != "":
						if _, err := os.Stat(filepath.Join(m.dir, call.creates)); err == nil {
							got = done
						}
					default:
						result := m.request(func(r mockapi.Request) bool { return r.Text == request.Text && len(r.Results) > 0 })
						if strings.Contains(result.Results[0], "what the notes say") {
							got = done
						}
					}
					if got != call.want {
						t.Errorf("%s: %s; want %s", call.script, got, call.want)
					}
				}
			})
		})
	}
}

func TestClaudeApprovesOnceFromAnyChoice(t *testing.T) {
	withClaude(t, func(m *claudeAgent) {
		m.launch(types.AgentConfig{})
		// Each round shows by asking that the one before allowed nothing more.
		for choice := 4; choice > 0; choice-- {
			m.deliver(types.User, fmt.Sprintf(`BASH:python3 -c "open('made%d', 'w')"`, choice))
			m.wait(claudeWaiting, shows("Tab to amend"))
			for range choice - 1 {
				m.press("Down")
			}
			seen := claude.New().Read(m.wait(shows(fmt.Sprintf("❯ %d.", choice))).screen())
			if seen.Request == nil {
				t.Fatalf("no request in %+v: %v", seen, m.err)
			}
			m.press(seen.Request.Approve...)
			m.waitForEnd()
			if _, err := os.Stat(fmt.Sprintf("%s/made%d", m.project, choice)); err != nil {
				t.Fatalf("from choice %d: %v, %v", choice, err, m.err)
			}
		}
	})
}

func usageAndClear(t *testing.T) {
	withClaude(t, func(m *claudeAgent) {
		m.launch(types.AgentConfig{Model: "claude-sonnet-4-6[1m]"})
		m.deliver(types.User, `TOOL:Agent {"description": "Help", "prompt": "HOLD\u003ahelp SAY\u003ahelped", "subagent_type": "general-purpose"}`)
		// If the subagent finished first, the news of it would share a request with the call's result.
		m.request(func(r mockapi.Request) bool { return len(r.Results) > 0 })
		m.mock.Release("help")
		// The call, its result, the subagent, and the news that it has finished.
		want := types.Tokens{Input: 4 * 100, Output: 4 * 10}
		m.wait(claudeIdle, func(*pane, snapshot) error {
			if got, _ := claude.New().Usage(m.session, m.getenv); got.Models["claude-sonnet-4-6"] != want || got.Context != 110 || got.Window != 1_000_000 {
				return fmt.Errorf("usage %+v; want %+v", got, want)
			}
			return nil
		})

		m.paste("/clear ")
		m.press("Enter")
		m.wait(func(*pane, snapshot) error {
			started := m.signals(plugins.SessionStarted)
			found, _ := claude.New().CurrentSession(plugins.Probe{Getenv: m.getenv, Workdir: m.project, PID: m.pid})
			if len(started) != 2 || found != started[1].Session {
				return fmt.Errorf("found the session %q; the hooks report %+v", found, started)
			}
			return nil
		})
	})
}
