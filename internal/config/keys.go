package config

import (
	"math"
	"time"

	"crux/generic"
	"crux/pkg/types"
)

// This file lists every key of the team file, with one function for each section.
// To add a key, add a row here and run this package's tests. doc.go has an example.

// key describes one key of a section. Keys are read in the order of their list, so a key
// can be validated against those above it.
type key struct {
	name string
	// alias is another accepted name.
	alias string
	// defaultValue is the default, as it would be written in the file.
	defaultValue string
	// required, if set, makes the key required. It describes the value for the error message.
	required string
	// bind gives the value's type and the field that receives it: see bindings.go.
	bind binding
}

// topLevelKeys lists plugins and the hub before agents, agents before routes and review,
// and prices before budgets, since in each case the later key refers to the earlier.
func topLevelKeys(c *Config) []key {
	return []key{
		{name: "project", bind: sectionVar(c, projectKeys)},
		{name: "generic_plugins", bind: funcVar(mapSchema(sectionSchema(pluginKeys)), (*decoder).readPlugins)},
		{name: "prices", bind: funcVar(mapSchema(sectionSchema(priceKeys)), (*decoder).readPrices)},
		{name: "hub", bind: customVar(&c.Hub, sectionSchema(hubKeys), (*decoder).readHub)},
		{name: "agents", bind: funcVar(mapSchema(sectionSchema(agentKeys)), (*decoder).readAgents)},
		{name: "routes", bind: customVar(&c.Routes, listSchema(sectionSchema(routeKeys)), (*decoder).readRoutes)},
		{name: "limits", bind: sectionVar(&c.Limits, limitKeys)},
		{name: "budget", bind: budgetVar(&c.Budget)},
		{name: "notify", bind: sectionVar(&c.Notify, notifyKeys)},
		{name: "worktrees", bind: sectionVar(&c.Work, worktreeKeys)},
		{name: "sandbox", bind: sectionVar(&c.Work, sandboxKeys)},
		{name: "gates", bind: customVar(&c.Work.Gates, gatesSchema, (*decoder).readGates)},
		{name: "review", bind: customVar(&c.Work.Review, stringSchema, (*decoder).readReview)},
		{name: "merge", bind: customVar(&c.Work.Merge, enumSchema(mergeModes), (*decoder).readMerge)},
		{name: "forge", bind: customVar(&c.Work.Forge, sectionSchema(forgeKeys), (*decoder).readForge)},
		{name: "tests", bind: sectionVar(&c.Work.Tests, testKeys)},
		{name: "commit", bind: sectionVar(&c.Work, commitKeys)},
		{name: "tasks", bind: sectionVar(&c.Work, taskKeys)},
		{name: "traffic", bind: sectionVar(c, trafficKeys)},
		{name: "keep", bind: sectionVar(&c.Keep, keepKeys)},
		{name: "keep_awake", defaultValue: "true", bind: boolVar(&c.KeepAwake)},
	}
}

func projectKeys(c *Config) []key {
	return []key{
		{name: "name", bind: lineVar(&c.Project.Name)},
	}
}

func agentKeys(a *agent) []key {
	return []key{
		{
			name:     "plugin",
			required: "an adapter's or a connector's name, or a key of generic_plugins",
			bind:     funcVar(stringSchema, a.keepPluginValue),
		},
		{name: "role", bind: customVar(&a.Role, stringSchema, (*decoder).readRole)},
		{name: "node", bind: funcVar(stringSchema, a.readNodeAndPlugin)},
		{name: "permission", alias: "permissions", defaultValue: "standard", bind: enumVar(&a.Permission, permissions)},
		{name: "model", bind: stringVar(&a.Model)},
		{name: "instructions", bind: stringVar(&a.Instructions)},
		{name: "args", bind: wordsVar(&a.Args)},
		{name: "command", bind: customVar(&a.Command, commandListSchema, a.readCommand)},
		{name: "env", bind: funcVar(mapSchema(nullableStringSchema), a.readEnv)},
		{name: "workdir", bind: customVar(&a.Workdir, stringSchema, (*decoder).readFolder)},
		{name: "replicas", defaultValue: "1", bind: intVar(&a.replicas, 1, maxReplicas)},
		{name: "restart", defaultValue: "on-failure", bind: enumVar(&a.Restart, restartPolicies)},
		{name: "start_timeout", defaultValue: "60s", bind: durationVar(&a.StartTimeout, time.Millisecond)},
		{name: "turn_timeout", defaultValue: "30m", bind: durationVar(&a.TurnTimeout, 0)},
		{name: "stall_timeout", defaultValue: "15m", bind: durationVar(&a.StallTimeout, 0)},
		{name: "allow", bind: customVar(&a.Allow, commandListSchema, (*decoder).readAllow)},
		{name: "deny_after", defaultValue: "0", bind: durationVar(&a.DenyAfter, 0)},
		{name: "can_message", bind: customVar(&a.CanMessage, wordListSchema, (*decoder).readCanMessage)},
		{name: "account", bind: customVar(&a.Account, stringSchema, a.readAccount)},
		{name: "budget", bind: budgetVar(&a.Budget)},
		{name: "hooks", defaultValue: "true", bind: negatedBoolVar(&a.NoHooks)},
		{name: "worktree", defaultValue: "false", bind: boolVar(&a.Worktree)},
		{name: "sandbox", defaultValue: "false", bind: customVar(&a.Sandbox, boolSchema, a.readSandbox)},
		{name: "context", defaultValue: "fresh", bind: enumBoolVar(&a.KeepContext, "fresh", "keep")},
		{name: "browser", bind: customVar(&a.Browser, sectionSchema(browserKeys), a.readBrowser)},
		{name: "intercept", defaultValue: "false", bind: boolVar(&a.Intercept)},
		{name: "intercept_domains", bind: customVar(&a.InterceptDomains, wordListSchema, (*decoder).readDomains)},
		{name: "intercept_url_pattern", bind: patternVar(&a.InterceptPattern)},
	}
}

func browserKeys(b *types.Browser) []key {
	return []key{
		{name: "url", bind: customVar(&b.URL, stringSchema, (*decoder).readPageURL)},
		{name: "input", bind: selectorVar(&b.Input)},
		{name: "message", bind: selectorVar(&b.Message)},
		{name: "generating", bind: selectorVar(&b.Generating)},
		{name: "submit", bind: selectorVar(&b.Submit)},
		{name: "sign_in", bind: selectorVar(&b.SignIn)},
		{name: "binary", bind: programVar(&b.Binary)},
		{name: "port", bind: intVar(&b.Port, 1, math.MaxUint16)},
		{name: "match", bind: lineVar(&b.Match)},
		{name: "headless", defaultValue: "false", bind: boolVar(&b.Headless)},
		{name: "settle", defaultValue: "2s", bind: secondsVar(&b.Settle, time.Millisecond)},
		{name: "timeout", defaultValue: "2m", bind: secondsVar(&b.Timeout, time.Second)},
	}
}

func pluginKeys(s *generic.Spec) []key {
	return []key{
		{name: "binary", required: "the program to run", bind: programVar(&s.Binary)},
		{name: "name", bind: lineVar(&s.Name)},
		{name: "args", bind: wordsVar(&s.Args)},
		{name: "capabilities", bind: customVar(&s.Capabilities, wordListSchema, (*decoder).readCapabilities)},
		{name: "ready_pattern", required: "a pattern for its prompt, in quotes, such as '^> $'", bind: patternVar(&s.ReadyPattern)},
		{name: "busy_pattern", bind: patternVar(&s.BusyPattern)},
		{name: "error_pattern", bind: patternVar(&s.ErrorPattern)},
		{name: "rate_limit_pattern", bind: patternVar(&s.RateLimitPattern)},
		{name: "unreachable_pattern", bind: patternVar(&s.UnreachablePattern)},
		{name: "blocked_pattern", bind: patternVar(&s.BlockedPattern)},
		{name: "approve_keys", bind: wordsVar(&s.ApproveKeys)},
		{name: "deny_keys", bind: wordsVar(&s.DenyKeys)},
		{name: "interpreter", bind: boolPointerVar(&s.Interpreter)},
		{name: "ready_lines", defaultValue: "1", bind: intVar(&s.ReadyLines, 1, math.MaxInt32)},
		{name: "backoff", defaultValue: "30s", bind: durationVar(&s.Backoff, time.Millisecond)},
		{name: "settle", bind: durationVar(&s.Settle, 0)},
	}
}

func routeKeys(r *route) []key {
	return []key{
		{name: "from", required: "an agent or a role", bind: customVar(&r.senders, stringSchema, (*decoder).readSenders)},
		{name: "to", required: "an agent, a role, '@ROLE' or '@all'", bind: customVar(&r.To, stringSchema, (*decoder).readRecipient)},
		{name: "match", bind: patternVar(&r.Match)},
		{name: "template", bind: customVar(&r.Template, stringSchema, (*decoder).readTemplate)},
	}
}

func limitKeys(l *Limits) []key {
	return []key{
		{name: "max_hops", defaultValue: "20", bind: intVar(&l.MaxHops, 1, math.MaxInt32)},
		{name: "max_attempts", defaultValue: "10", bind: intVar(&l.MaxAttempts, 1, math.MaxInt32)},
		{name: "max_queue", defaultValue: "10000", bind: intVar(&l.MaxQueue, 1, math.MaxInt32)},
		{name: "max_rate", defaultValue: "60", bind: intVar(&l.MaxRate, 1, math.MaxInt32)},
	}
}

func budgetKeys(b *types.Budget) []key {
	return []key{
		{name: "tokens", bind: customVar(&b.Tokens, amountSchema, (*decoder).readTokens)},
		{name: "cost", bind: customVar(&b.Cost, amountSchema, (*decoder).readCost)},
		{name: "per", defaultValue: "total", bind: enumBoolVar(&b.Daily, "total", "day")},
	}
}

func priceKeys(p *Price) []key {
	return []key{
		{name: "input", required: "the price of a million tokens", bind: customVar(&p.Input, amountSchema, (*decoder).readMoney)},
		{name: "output", required: "the price of a million tokens", bind: customVar(&p.Output, amountSchema, (*decoder).readMoney)},
		{name: "cache_read", bind: customVar(&p.CacheRead, amountSchema, p.readCachePrice)},
		{name: "cache_write", bind: customVar(&p.CacheWrite, amountSchema, p.readCachePrice)},
	}
}

func notifyKeys(n *Notify) []key {
	return []key{
		{name: "tmux", defaultValue: "true", bind: boolVar(&n.Tmux)},
		{name: "bell", defaultValue: "true", bind: boolVar(&n.Bell)},
		{name: "desktop", defaultValue: "false", bind: boolVar(&n.Desktop)},
		{name: "command", bind: customVar(&n.Command, wordListSchema, (*decoder).readNotifyCommand)},
		{name: "webhook", bind: customVar(&n.Webhook, stringSchema, (*decoder).readWebhook)},
		{name: "on", bind: customVar(&n.On, causesSchema, (*decoder).readCauses)},
	}
}

func worktreeKeys(w *Work) []key {
	return []key{
		{name: "base", bind: lineVar(&w.Base)},
		{name: "root", bind: customVar(&w.Root, stringSchema, (*decoder).readWorktreeRoot)},
		{name: "copy", bind: customVar(&w.Copy, wordListSchema, (*decoder).readLocalPaths)},
		{name: "setup", bind: shellCommandVar(&w.Setup)},
		{name: "setup_timeout", defaultValue: "10m", bind: durationVar(&w.SetupTimeout, time.Millisecond)},
		{name: "teardown", bind: shellCommandVar(&w.Teardown)},
	}
}

func sandboxKeys(w *Work) []key {
	return []key{
		{name: "writable", bind: customVar(&w.Writable, wordListSchema, (*decoder).readWritable)},
	}
}

func gateKeys(g *Gate) []key {
	return []key{
		{name: "run", required: "a shell command", bind: shellCommandVar(&g.Run)},
		{name: "name", bind: lineVar(&g.Name)},
		{name: "timeout", defaultValue: "10m", bind: durationVar(&g.Timeout, time.Millisecond)},
		{name: "retries", defaultValue: "1", bind: intVar(&g.Retries, 0, 10)},
		{name: "exclusive", defaultValue: "false", bind: boolVar(&g.IsExclusive)},
	}
}

func forgeKeys(f *Forge) []key {
	return []key{
		{name: "kind", bind: nonNullVar(&f.Kind, enumSchema(forgeKinds), (*decoder).readForgeKind)},
		{name: "url", bind: customVar(&f.URL, stringSchema, (*decoder).readForgeURL)},
		{name: "token", bind: customVar(&f.Token, stringSchema, (*decoder).readForgeToken)},
		{name: "remote", defaultValue: "origin", bind: customVar(&f.Remote, stringSchema, (*decoder).readRemoteName)},
		{name: "poll", defaultValue: "30s", bind: durationVar(&f.Poll, minPoll)},
		{name: "rounds", defaultValue: "5", bind: intVar(&f.Rounds, 0, 1000)},
	}
}

func testKeys(t *Tests) []key {
	return []key{
		{name: "paths", bind: globsVar(&t.Paths)},
		{name: "changed", defaultValue: "review", bind: enumBoolVar(&t.AllowChanges, "review", "allow")},
	}
}

func commitKeys(w *Work) []key {
	return []key{
		{name: "hooks", defaultValue: "true", bind: boolVar(&w.Hooks)},
	}
}

func taskKeys(w *Work) []key {
	return []key{
		{name: "retries", defaultValue: "3", bind: intVar(&w.Retries, 0, 1000)},
		{name: "review_rounds", defaultValue: "3", bind: intVar(&w.Rounds, 1, 1000)},
		{name: "hand_over_after", defaultValue: "5m", bind: durationVar(&w.HandOverAfter, 0)},
		{name: "parallel_merges", bind: intVar(&w.ParallelMerges, 1, 64)},
	}
}

func trafficKeys(c *Config) []key {
	return []key{
		{name: "max_size", defaultValue: "200MB", bind: sizeVar(&c.Traffic.MaxSize)},
	}
}

func keepKeys(k *Keep) []key {
	return []key{
		{name: "messages", defaultValue: "90d", bind: ageVar(&k.Messages)},
		{name: "events", defaultValue: "30d", bind: ageVar(&k.Events)},
		{name: "traffic", defaultValue: "30d", bind: ageVar(&k.Traffic)},
	}
}

func hubKeys(h *Hub) []key {
	return []key{
		{name: "listen", bind: customVar(&h.Listen, stringSchema, (*decoder).readHostPort)},
		{name: "advertise", bind: customVar(&h.Advertise, stringSchema, (*decoder).readHostPort)},
		{name: "url", bind: customVar(&h.URL, stringSchema, (*decoder).readServers)},
		{name: "creds", bind: pathVar(&h.Creds)},
		{name: "ca", bind: pathVar(&h.CA)},
	}
}
