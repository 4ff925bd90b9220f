package config

import (
	"math"
	"time"

	"crux/generic"
	"crux/pkg/types"
)

// maxReplicas turns a slip of the finger into a message, not a flood of panes.
const maxReplicas = 1000

// Agents name plugins and need the hub, routes name agents and a budget needs prices, hence this order.
var topKeys = []key[Config]{
	{name: "project", holds: section("project", projectKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, projectKeys, c) }},
	{name: "generic_plugins", holds: namesOf(section("generic_plugins", pluginKeys)), set: (*decoder).plugins},
	{name: "prices", holds: namesOf(section("prices", priceKeys)), set: (*decoder).prices},
	{name: "hub", holds: section("hub", hubKeys), set: (*decoder).hub},
	{name: "agents", holds: namesOf(section("agents", agentKeys)), set: (*decoder).agents},
	{name: "routes", holds: listOf(section("routes", routeKeys)), set: (*decoder).routes},
	{name: "limits", holds: section("limits", limitKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, limitKeys, &c.Limits) }},
	{name: "budget", holds: aBudget, set: func(d *decoder, v value, c *Config) { c.Budget = d.budget(v) }},
	{name: "notify", holds: section("notify", notifyKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, notifyKeys, &c.Notify) }},
	{name: "worktrees", holds: section("worktrees", worktreeKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, worktreeKeys, &c.Work) }},
	{name: "gates", holds: listOf(either(section("gates", gateKeys), aText)), set: (*decoder).gates},
	{name: "review", set: (*decoder).review},
	{name: "merge", holds: aChoice(mergeModes), set: (*decoder).merge},
	{name: "commit", holds: section("commit", commitKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, commitKeys, &c.Work) }},
	{name: "tasks", holds: section("tasks", taskKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, taskKeys, &c.Work) }},
	{name: "traffic", holds: section("traffic", trafficKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, trafficKeys, c) }},
	{name: "keep", holds: section("keep", keepKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, keepKeys, &c.Keep) }},
	{name: "keep_awake", fallback: "true", holds: aFlag, set: func(d *decoder, v value, c *Config) { c.KeepAwake = d.flag(v) }},
}

var budgetKeys = []key[types.Budget]{
	{name: "tokens", holds: anAmount, set: func(d *decoder, v value, b *types.Budget) { b.Tokens = int64(d.amount(v, true)) }},
	{name: "cost", holds: anAmount, set: func(d *decoder, v value, b *types.Budget) { b.Cost = d.cost(v) }},
	{name: "per", fallback: "total", holds: aChoice(budgetSpans), set: func(d *decoder, v value, b *types.Budget) { b.Daily = oneOf(d, v, budgetSpans) == "day" }},
}

var priceKeys = []key[Price]{
	{name: "input", need: "the price of a million tokens", holds: anAmount, set: func(d *decoder, v value, p *Price) { p.Input = d.amount(v, false) }},
	{name: "output", need: "the price of a million tokens", holds: anAmount, set: func(d *decoder, v value, p *Price) { p.Output = d.amount(v, false) }},
	{name: "cache_read", holds: anAmount, set: func(d *decoder, v value, p *Price) { p.CacheRead = d.amountOr(v, p.Input) }},
	{name: "cache_write", holds: anAmount, set: func(d *decoder, v value, p *Price) { p.CacheWrite = d.amountOr(v, p.Input) }},
}

var notifyKeys = []key[Notify]{
	{name: "tmux", fallback: "true", holds: aFlag, set: func(d *decoder, v value, n *Notify) { n.Tmux = d.flag(v) }},
	{name: "bell", fallback: "true", holds: aFlag, set: func(d *decoder, v value, n *Notify) { n.Bell = d.flag(v) }},
	{name: "desktop", fallback: "false", holds: aFlag, set: func(d *decoder, v value, n *Notify) { n.Desktop = d.flag(v) }},
	{name: "command", holds: someWords, set: func(d *decoder, v value, n *Notify) { n.Command = expandProgram(d.args(v)) }},
	{name: "webhook", set: func(d *decoder, v value, n *Notify) { n.Webhook = d.webhook(v) }},
	{name: "on", holds: either(listOf(aChoice(causes)), aChoice(causes)), set: func(d *decoder, v value, n *Notify) { n.On = d.causes(v) }},
}

var projectKeys = []key[Config]{
	{name: "name", set: func(d *decoder, v value, c *Config) { c.Project.Name = d.label(v) }},
}

var limitKeys = []key[Limits]{
	{name: "max_hops", fallback: "20", holds: aCount(1, math.MaxInt32), set: func(d *decoder, v value, l *Limits) { l.MaxHops = d.count(v, math.MaxInt32) }},
	{name: "max_attempts", fallback: "10", holds: aCount(1, math.MaxInt32), set: func(d *decoder, v value, l *Limits) { l.MaxAttempts = d.count(v, math.MaxInt32) }},
	{name: "max_queue", fallback: "10000", holds: aCount(1, math.MaxInt32), set: func(d *decoder, v value, l *Limits) { l.MaxQueue = d.count(v, math.MaxInt32) }},
	{name: "max_rate", fallback: "60", holds: aCount(1, math.MaxInt32), set: func(d *decoder, v value, l *Limits) { l.MaxRate = d.count(v, math.MaxInt32) }},
}

var agentKeys = []key[agent]{
	{name: "plugin", need: "an adapter's or a connector's name, or a key of generic_plugins", set: func(_ *decoder, v value, a *agent) { a.plugin = v }},
	{name: "role", set: func(d *decoder, v value, a *agent) { a.Role = d.role(v) }},
	{name: "node", set: (*decoder).place},
	{name: "permission", alias: "permissions", fallback: "standard", holds: aChoice(permissions), set: func(d *decoder, v value, a *agent) { a.Permission = oneOf(d, v, permissions) }},
	{name: "model", set: func(d *decoder, v value, a *agent) { a.Model = d.str(v) }},
	{name: "instructions", set: func(d *decoder, v value, a *agent) { a.Instructions = d.str(v) }},
	{name: "args", holds: someWords, set: func(d *decoder, v value, a *agent) { a.Args = d.args(v) }},
	{name: "command", holds: someLines, set: func(d *decoder, v value, a *agent) { a.Command = d.command(v, a.Plugin) }},
	{name: "env", holds: namesOf(aTextOrNull), set: func(d *decoder, v value, a *agent) { a.Env, a.Unset = d.env(v) }},
	{name: "workdir", set: func(d *decoder, v value, a *agent) { a.Workdir = d.folder(v) }},
	{name: "replicas", fallback: "1", holds: aCount(1, maxReplicas), set: func(d *decoder, v value, a *agent) { a.replicas = d.count(v, maxReplicas) }},
	{name: "restart", fallback: "on-failure", holds: aChoice(restartPolicies), set: func(d *decoder, v value, a *agent) { a.Restart = oneOf(d, v, restartPolicies) }},
	{name: "start_timeout", fallback: "60s", holds: aDuration, set: func(d *decoder, v value, a *agent) { a.StartTimeout = d.duration(v, time.Millisecond) }},
	{name: "turn_timeout", fallback: "30m", holds: aDuration, set: func(d *decoder, v value, a *agent) { a.TurnTimeout = d.duration(v, 0) }},
	{name: "allow", holds: someLines, set: func(d *decoder, v value, a *agent) { a.Allow = d.commands(v) }},
	{name: "deny_after", fallback: "0", holds: aDuration, set: func(d *decoder, v value, a *agent) { a.DenyAfter = d.duration(v, 0) }},
	{name: "can_message", holds: someWords, set: func(d *decoder, v value, a *agent) { a.CanMessage = d.audience(v) }},
	{name: "account", set: func(d *decoder, v value, a *agent) { a.Account = d.account(v, a.Plugin) }},
	{name: "budget", holds: aBudget, set: func(d *decoder, v value, a *agent) { a.Budget = d.budget(v) }},
	{name: "hooks", fallback: "true", holds: aFlag, set: func(d *decoder, v value, a *agent) { a.NoHooks = !d.flag(v) }},
	{name: "worktree", fallback: "false", holds: aFlag, set: func(d *decoder, v value, a *agent) { a.Worktree = d.flag(v) }},
	{name: "context", fallback: "fresh", holds: aChoice(contexts), set: func(d *decoder, v value, a *agent) { a.KeepContext = oneOf(d, v, contexts) == "keep" }},
	{name: "browser", holds: section("browser", browserKeys), set: func(d *decoder, v value, a *agent) { a.Browser = d.browser(v, a.Plugin) }},
	{name: "intercept", fallback: "false", holds: aFlag, set: func(d *decoder, v value, a *agent) { a.Intercept = d.flag(v) }},
	{name: "intercept_domains", holds: someWords, set: func(d *decoder, v value, a *agent) { a.InterceptDomains = d.domains(v) }},
	{name: "intercept_url_pattern", set: func(d *decoder, v value, a *agent) { a.InterceptPattern = d.pattern(v) }},
}

var browserKeys = []key[types.Browser]{
	{name: "url", set: func(d *decoder, v value, b *types.Browser) { b.URL = d.page(v) }},
	{name: "input", set: func(d *decoder, v value, b *types.Browser) { b.Input = d.selector(v) }},
	{name: "message", set: func(d *decoder, v value, b *types.Browser) { b.Message = d.selector(v) }},
	{name: "generating", set: func(d *decoder, v value, b *types.Browser) { b.Generating = d.selector(v) }},
	{name: "submit", set: func(d *decoder, v value, b *types.Browser) { b.Submit = d.selector(v) }},
	{name: "sign_in", set: func(d *decoder, v value, b *types.Browser) { b.SignIn = d.selector(v) }},
	{name: "binary", set: func(d *decoder, v value, b *types.Browser) { b.Binary = d.program(v) }},
	{name: "port", holds: aCount(1, math.MaxUint16), set: func(d *decoder, v value, b *types.Browser) { b.Port = d.port(v) }},
	{name: "match", set: func(d *decoder, v value, b *types.Browser) { b.Match = d.label(v) }},
	{name: "headless", fallback: "false", holds: aFlag, set: func(d *decoder, v value, b *types.Browser) { b.Headless = d.flag(v) }},
	{name: "settle", fallback: "2s", holds: aDuration, set: func(d *decoder, v value, b *types.Browser) { b.Settle = d.duration(v, time.Millisecond).Seconds() }},
	{name: "timeout", fallback: "2m", holds: aDuration, set: func(d *decoder, v value, b *types.Browser) { b.Timeout = d.duration(v, time.Second).Seconds() }},
}

var trafficKeys = []key[Config]{
	{name: "max_size", fallback: "200MB", holds: aSize, set: func(d *decoder, v value, c *Config) { c.Traffic.MaxSize = d.size(v) }},
}

var pluginKeys = []key[generic.Spec]{
	{name: "binary", need: "the program to run", set: func(d *decoder, v value, s *generic.Spec) { s.Binary = d.program(v) }},
	{name: "name", set: func(d *decoder, v value, s *generic.Spec) { s.Name = d.label(v) }},
	{name: "args", holds: someWords, set: func(d *decoder, v value, s *generic.Spec) { s.Args = d.args(v) }},
	{name: "capabilities", holds: someWords, set: func(d *decoder, v value, s *generic.Spec) { s.Capabilities = d.capabilities(v) }},
	{name: "ready_pattern", need: "a pattern for its prompt, in quotes, such as '^> $'", set: func(d *decoder, v value, s *generic.Spec) { s.ReadyPattern = d.pattern(v) }},
	{name: "busy_pattern", set: func(d *decoder, v value, s *generic.Spec) { s.BusyPattern = d.pattern(v) }},
	{name: "error_pattern", set: func(d *decoder, v value, s *generic.Spec) { s.ErrorPattern = d.pattern(v) }},
	{name: "rate_limit_pattern", set: func(d *decoder, v value, s *generic.Spec) { s.RateLimitPattern = d.pattern(v) }},
	{name: "unreachable_pattern", set: func(d *decoder, v value, s *generic.Spec) { s.UnreachablePattern = d.pattern(v) }},
	{name: "blocked_pattern", set: func(d *decoder, v value, s *generic.Spec) { s.BlockedPattern = d.pattern(v) }},
	{name: "approve_keys", holds: someWords, set: func(d *decoder, v value, s *generic.Spec) { s.ApproveKeys = d.args(v) }},
	{name: "deny_keys", holds: someWords, set: func(d *decoder, v value, s *generic.Spec) { s.DenyKeys = d.args(v) }},
	{name: "interpreter", holds: aFlag, set: func(d *decoder, v value, s *generic.Spec) {
		if !v.null() {
			s.Interpreter = new(d.flag(v))
		}
	}},
	{name: "ready_lines", fallback: "1", holds: aCount(1, math.MaxInt32), set: func(d *decoder, v value, s *generic.Spec) { s.ReadyLines = d.count(v, math.MaxInt32) }},
	{name: "backoff", fallback: "30s", holds: aDuration, set: func(d *decoder, v value, s *generic.Spec) { s.Backoff = d.duration(v, time.Millisecond) }},
	{name: "settle", holds: aDuration, set: func(d *decoder, v value, s *generic.Spec) {
		if !v.null() {
			s.Settle = d.duration(v, 0)
		}
	}},
}

var routeKeys = []key[route]{
	{name: "from", need: "an agent or a role", set: func(d *decoder, v value, r *route) { r.senders = d.senders(v) }},
	{name: "to", need: "an agent, a role, '@ROLE' or '@all'", set: func(d *decoder, v value, r *route) { r.To = d.address(v) }},
	{name: "match", set: func(d *decoder, v value, r *route) { r.Match = d.pattern(v) }},
	{name: "template", set: func(d *decoder, v value, r *route) { r.Template = d.template(v) }},
}

var (
	budgetSpans       = []string{"total", "day"}
	contexts          = []string{"fresh", "keep"}
	mergeModes        = []string{"auto", "manual"}
	permissions       = []types.Permission{types.PermissionReadonly, types.PermissionStandard, types.PermissionElevated, types.PermissionAutonomous}
	restartPolicies   = []types.RestartPolicy{types.RestartOnFailure, types.RestartAlways, types.RestartNever}
	knownCapabilities = []types.Capability{types.CapCodeGeneration, types.CapFileEditing, types.CapCodeReview, types.CapShellExecution}
)
