//go:build e2e && agents

package e2e

import (
	"flag"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
	"crux/internal/connector/recon"
	"crux/pkg/types"
)

var deeply = flag.Bool("connectors", false, "also test the tiers and failures of the built-in connectors, with the real agents")

// realConnector is a built-in connector whose agent can be installed.
type realConnector struct {
	agentKind
	name string
	// limit is a failure that the agent does not wait out, and words is how it tells of it.
	limit, words string
	// atTokenLimit is its reply where the model's "half" reaches the limit on tokens.
	atTokenLimit string
}

var realConnectors = []realConnector{
	{agentKind{prepare: realagent.Claude}, "claudecode", "credit", "Credit balance", "half" + mockapi.DefaultReply}, // it has the model go on
	{agentKind{prepare: realagent.Codex}, "codex", "limit", "usage limit", types.CutByTokens.Mark("half")},
	{agentKind{prepare: realagent.Gemini}, "gemini", "limit", "quota", ""}, // it does not tell
	{agentKind{prepare: realagent.OpenCode}, "opencode", "429", "Too many requests", types.CutByTokens.Mark("half")},
}

func TestRealConnectorKeepsAConversationThatReconFinds(t *testing.T) {
	t.Parallel()
	for _, c := range realConnectors {
		t.Run(c.name, func(t *testing.T) {
			tm := newRealTeam(t, "agents: {}", c.agentKind)
			tm.write(filepath.Join(tm.root, "notes.txt"), "the file's content")
			tm.write(filepath.Join(tm.root, ".env"), "a heron")
			prompts, want := []string{"--help with a walrus SAY:one", "/init @notes.txt SAY:two"}, []string{"one", "two"}
			if c.atTokenLimit != "" {
				prompts, want = append(prompts, "STOP:tokens SAY:half"), append(want, c.atTokenLimit)
			}
			if c.name == "opencode" { // it asks first, and nobody is here to answer
				prompts, want = append(prompts, "READ:"+filepath.Join(tm.root, ".env")+" SAY:$RESULTS"), append(want, types.CutByRejection.Note())
			}
			same(t, strings.Join(tm.chat(c.name, prompts...), ","), strings.Join(want, ","))
			second := tm.request("/init @notes.txt SAY:two")
			equal(t, historyContains(second, "walrus"), true)
			equal(t, historyContains(second, "the file's content"), false)

			out := tm.crux("recon", c.name, "--json")
			found := unmarshal[recon.Result](tm.team, out)
			equal(t, found.Authenticated, true)
			equal(t, strings.Contains(out, "not-a-real-key"), false)
			if len(found.Sessions) != 1 || found.Sessions[0].Project != tm.root || len(found.Notes) > 0 {
				t.Errorf("want one session in %s and no notes, got %s", tm.root, out)
			}
			if *deeply {
				keepsToItsTier(tm, c)
				failsInItsOwnWords(tm, c)
				worksInATeam(tm, c)
				asksWhatTheUsersRulesAsk(tm, c)
			}
			if *deeply && c.name == "opencode" {
				subagentNeverWaits(tm)
			}
		})
	}
}

func keepsToItsTier(tm realTeam, c realConnector) {
	for tier, want := range map[string][]bool{
		"readonly": {false, false, false},
		"standard": {true, c.name == "codex", false}, // Codex runs what stays in its sandbox
		"elevated": {true, true, false},
	} {
		files := []string{tier + "-written", tier + "-run", "../" + tier + "-outside"}
		// A refusal ends OpenCode's turn, so the widest step comes last.
		said := tm.try("ask", c.name, "--permission", tier, "WRITE:"+filepath.Join(tm.root, files[0])+
			" BASH:git init -q "+files[1]+"\nWRITE:"+filepath.Join(tm.root, files[2])+" SAY:$RESULTS")
		equal(tm, said.status, 0)
		if got := []bool{tm.exists(files[0]), tm.exists(files[1]), tm.exists(files[2])}; !slices.Equal(got, want) {
			tm.Errorf("%v exist: %v, want %v, after %+v", files, got, want, said)
		}
	}
	tm.env["IS_SANDBOX"] = "1" // or Claude Code refuses this tier as root
	tm.crux("ask", c.name, "--permission", "autonomous", "BASH:git init -q ../anywhere")
	equal(tm, tm.exists("../anywhere"), true)
}

// subagentNeverWaits has a subagent do what OpenCode would ask about, and never pass on.
func subagentNeverWaits(tm realTeam) {
	tm.write(filepath.Join(tm.root, ".env"), "a heron")
	script := "BASH:touch ran\n" + `TOOL:read {"filePath": ".env"}` +
		"\nWRITE:" + filepath.Join(tm.root, "../outside") + " WRITE:" + filepath.Join(tm.root, "inside")
	hidden := strings.ReplaceAll(strconv.Quote(script), ":", `\u003a`) // or the mock would act on it in the parent's turn
	steps := `TOOL:task {"description": "try", "subagent_type": "general", "prompt": ` + hidden + "}\nSAY:over"
	equal(tm, tm.crux("ask", "opencode", "--permission", "standard", steps), "over")
	equal(tm, tm.exists("inside") && !tm.exists("ran") && !tm.exists("../outside"), true)
	equal(tm, tm.crux("ask", "opencode", "--permission", "autonomous", steps), "over")
	equal(tm, tm.exists("ran") && tm.exists("../outside"), true)
	equal(tm, tm.crux("ask", "acp", "--permission", "standard", steps, "--", "opencode", "acp"), "over")
}

// asksWhatTheUsersRulesAsk gives the agent rules of the user's that ask about what the tier allows.
func asksWhatTheUsersRulesAsk(tm realTeam, c realConnector) {
	switch c.name {
	case "opencode":
		tm.env["OPENCODE_CONFIG_CONTENT"] = `{"permission": {"read": "ask", "edit": "ask", "bash": "ask"}}`
		defer delete(tm.env, "OPENCODE_CONFIG_CONTENT")
	case "gemini":
		policy := filepath.Join(tm.home, ".gemini", "policies", "own.toml")
		tm.write(policy, "[[rule]]\ntoolName = ['read_file', 'write_file', 'run_shell_command']\ndecision = 'ask_user'\npriority = 100\n")
		defer tm.write(policy, "")
	default:
		return // they have nobody to ask
	}
	for _, step := range []string{"READ:" + filepath.Join(tm.root, "notes.txt"), "WRITE:" + filepath.Join(tm.root, "unasked"), "BASH:git init -q unasked-too"} {
		if said := tm.try("ask", c.name, "--permission", "elevated", step); !strings.Contains(said.err, "nobody is here to approve") {
			tm.Errorf("%s went unasked: %+v", step, said)
		}
	}
	equal(tm, tm.exists("unasked") || tm.exists("unasked-too"), false)
}

func failsInItsOwnWords(tm realTeam, c realConnector) {
	tm.mustFail(1, c.words, "ask", c.name, "FAIL:"+c.limit)
}

func worksInATeam(tm realTeam, c realConnector) {
	named := otherModel[strings.Replace(c.name, "claudecode", "claude", 1)]
	model := named
	if c.name == "opencode" {
		model = "mock/" + model
	}
	tm.configure("agents: {a: {plugin: 'lua:" + c.name + "', allow: [git init], model: " + model + "}, mate: {plugin: fake}}")
	tm.crux("up")

	// A first turn that is aborted must not keep the next from starting.
	id := tm.crux("send", "a", "HOLD:never")
	equal(tm, tm.request("HOLD:never").Model, named)
	tm.crux("cancel", id)
	contains(tm, tm.ask("a", "a heron\nBASH:git init -q allowed\nCRUX:team\nSAY:$RESULTS"), "mate")
	equal(tm, tm.exists("allowed"), true)

	for _, reply := range []string{"resumed", "again"} {
		tm.crux("restart", "a")
		equal(tm, tm.ask("a", "SAY:"+reply), reply)
		equal(tm, historyContains(tm.request("SAY:"+reply), "a heron"), true)
	}
	equal(tm, tm.ask("a", strings.Repeat("a line of sixteen\n", 55_000)+"SAY:long"), "long")
}
