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
var topLevelKeys = []key[Config]{
	{name: "project", holds: sectionSchema("project", projectKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, projectKeys, c) }},
	{name: "generic_plugins", holds: mapSchema(sectionSchema("generic_plugins", pluginKeys)), set: (*decoder).readPlugins},
	{name: "prices", holds: mapSchema(sectionSchema("prices", priceKeys)), set: (*decoder).readPrices},
	{name: "hub", holds: sectionSchema("hub", hubKeys), set: (*decoder).readHub},
	{name: "agents", holds: mapSchema(sectionSchema("agents", agentKeys)), set: (*decoder).readAgents},
	{name: "routes", holds: listSchema(sectionSchema("routes", routeKeys)), set: (*decoder).readRoutes},
	{name: "limits", holds: sectionSchema("limits", limitKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, limitKeys, &c.Limits) }},
	{name: "budget", holds: budgetSchema, set: func(d *decoder, v value, c *Config) { c.Budget = d.readBudget(v) }},
	{name: "notify", holds: sectionSchema("notify", notifyKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, notifyKeys, &c.Notify) }},
	{name: "worktrees", holds: sectionSchema("worktrees", worktreeKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, worktreeKeys, &c.Work) }},
	{name: "gates", holds: listSchema(eitherSchema(sectionSchema("gates", gateKeys), stringSchema)), set: (*decoder).readGates},
	{name: "review", set: (*decoder).readReview},
	{name: "merge", holds: enumSchema(mergeModes), set: (*decoder).readMerge},
	{name: "commit", holds: sectionSchema("commit", commitKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, commitKeys, &c.Work) }},
	{name: "tasks", holds: sectionSchema("tasks", taskKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, taskKeys, &c.Work) }},
	{name: "traffic", holds: sectionSchema("traffic", trafficKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, trafficKeys, c) }},
	{name: "keep", holds: sectionSchema("keep", keepKeys), set: func(d *decoder, v value, c *Config) { decode(d, v, keepKeys, &c.Keep) }},
	{name: "keep_awake", defaultValue: "true", holds: boolSchema, set: func(d *decoder, v value, c *Config) { c.KeepAwake = d.readBool(v) }},
}

var budgetKeys = []key[types.Budget]{
	{name: "tokens", holds: amountSchema, set: func(d *decoder, v value, b *types.Budget) { b.Tokens = int64(d.readAmount(v, true)) }},
	{name: "cost", holds: amountSchema, set: func(d *decoder, v value, b *types.Budget) { b.Cost = d.readCost(v) }},
	{name: "per", defaultValue: "total", holds: enumSchema(budgetSpans), set: func(d *decoder, v value, b *types.Budget) { b.Daily = readEnum(d, v, budgetSpans) == "day" }},
}

var priceKeys = []key[Price]{
	{name: "input", required: "the price of a million tokens", holds: amountSchema, set: func(d *decoder, v value, p *Price) { p.Input = d.readAmount(v, false) }},
	{name: "output", required: "the price of a million tokens", holds: amountSchema, set: func(d *decoder, v value, p *Price) { p.Output = d.readAmount(v, false) }},
	{name: "cache_read", holds: amountSchema, set: func(d *decoder, v value, p *Price) { p.CacheRead = d.amountOr(v, p.Input) }},
	{name: "cache_write", holds: amountSchema, set: func(d *decoder, v value, p *Price) { p.CacheWrite = d.amountOr(v, p.Input) }},
}

var notifyKeys = []key[Notify]{
	{name: "tmux", defaultValue: "true", holds: boolSchema, set: func(d *decoder, v value, n *Notify) { n.Tmux = d.readBool(v) }},
	{name: "bell", defaultValue: "true", holds: boolSchema, set: func(d *decoder, v value, n *Notify) { n.Bell = d.readBool(v) }},
	{name: "desktop", defaultValue: "false", holds: boolSchema, set: func(d *decoder, v value, n *Notify) { n.Desktop = d.readBool(v) }},
	{name: "command", holds: wordListSchema, set: func(d *decoder, v value, n *Notify) { n.Command = expandProgram(d.readWords(v)) }},
	{name: "webhook", set: func(d *decoder, v value, n *Notify) { n.Webhook = d.readWebhook(v) }},
	{name: "on", holds: eitherSchema(listSchema(enumSchema(noticeCauses)), enumSchema(noticeCauses)), set: func(d *decoder, v value, n *Notify) { n.On = d.readCauses(v) }},
}

var projectKeys = []key[Config]{
	{name: "name", set: func(d *decoder, v value, c *Config) { c.Project.Name = d.readLabel(v) }},
}

var limitKeys = []key[Limits]{
	{name: "max_hops", defaultValue: "20", holds: intSchema(1, math.MaxInt32), set: func(d *decoder, v value, l *Limits) { l.MaxHops = d.readInt(v, math.MaxInt32) }},
	{name: "max_attempts", defaultValue: "10", holds: intSchema(1, math.MaxInt32), set: func(d *decoder, v value, l *Limits) { l.MaxAttempts = d.readInt(v, math.MaxInt32) }},
	{name: "max_queue", defaultValue: "10000", holds: intSchema(1, math.MaxInt32), set: func(d *decoder, v value, l *Limits) { l.MaxQueue = d.readInt(v, math.MaxInt32) }},
	{name: "max_rate", defaultValue: "60", holds: intSchema(1, math.MaxInt32), set: func(d *decoder, v value, l *Limits) { l.MaxRate = d.readInt(v, math.MaxInt32) }},
}

var agentKeys = []key[agent]{
	{name: "plugin", required: "an adapter's or a connector's name, or a key of generic_plugins", set: func(_ *decoder, v value, a *agent) { a.plugin = v }},
	{name: "role", set: func(d *decoder, v value, a *agent) { a.Role = d.readRole(v) }},
	{name: "node", set: (*decoder).readNode},
	{name: "permission", alias: "permissions", defaultValue: "standard", holds: enumSchema(permissions), set: func(d *decoder, v value, a *agent) { a.Permission = readEnum(d, v, permissions) }},
	{name: "model", set: func(d *decoder, v value, a *agent) { a.Model = d.readString(v) }},
	{name: "instructions", set: func(d *decoder, v value, a *agent) { a.Instructions = d.readString(v) }},
	{name: "args", holds: wordListSchema, set: func(d *decoder, v value, a *agent) { a.Args = d.readWords(v) }},
	{name: "command", holds: commandListSchema, set: func(d *decoder, v value, a *agent) { a.Command = d.readCommand(v, a.Plugin) }},
	{name: "env", holds: mapSchema(nullableStringSchema), set: func(d *decoder, v value, a *agent) { a.Env, a.Unset = d.readEnv(v) }},
	{name: "workdir", set: func(d *decoder, v value, a *agent) { a.Workdir = d.readFolder(v) }},
	{name: "replicas", defaultValue: "1", holds: intSchema(1, maxReplicas), set: func(d *decoder, v value, a *agent) { a.replicas = d.readInt(v, maxReplicas) }},
	{name: "restart", defaultValue: "on-failure", holds: enumSchema(restartPolicies), set: func(d *decoder, v value, a *agent) { a.Restart = readEnum(d, v, restartPolicies) }},
	{name: "start_timeout", defaultValue: "60s", holds: durationSchema, set: func(d *decoder, v value, a *agent) { a.StartTimeout = d.readDuration(v, time.Millisecond) }},
	{name: "turn_timeout", defaultValue: "30m", holds: durationSchema, set: func(d *decoder, v value, a *agent) { a.TurnTimeout = d.readDuration(v, 0) }},
	{name: "allow", holds: commandListSchema, set: func(d *decoder, v value, a *agent) { a.Allow = d.readAllow(v) }},
	{name: "deny_after", defaultValue: "0", holds: durationSchema, set: func(d *decoder, v value, a *agent) { a.DenyAfter = d.readDuration(v, 0) }},
	{name: "can_message", holds: wordListSchema, set: func(d *decoder, v value, a *agent) { a.CanMessage = d.readCanMessage(v) }},
	{name: "account", set: func(d *decoder, v value, a *agent) { a.Account = d.readAccount(v, a.Plugin) }},
	{name: "budget", holds: budgetSchema, set: func(d *decoder, v value, a *agent) { a.Budget = d.readBudget(v) }},
	{name: "hooks", defaultValue: "true", holds: boolSchema, set: func(d *decoder, v value, a *agent) { a.NoHooks = !d.readBool(v) }},
	{name: "worktree", defaultValue: "false", holds: boolSchema, set: func(d *decoder, v value, a *agent) { a.Worktree = d.readBool(v) }},
	{name: "context", defaultValue: "fresh", holds: enumSchema(contexts), set: func(d *decoder, v value, a *agent) { a.KeepContext = readEnum(d, v, contexts) == "keep" }},
	{name: "browser", holds: sectionSchema("browser", browserKeys), set: func(d *decoder, v value, a *agent) { a.Browser = d.readBrowser(v, a.Plugin) }},
	{name: "intercept", defaultValue: "false", holds: boolSchema, set: func(d *decoder, v value, a *agent) { a.Intercept = d.readBool(v) }},
	{name: "intercept_domains", holds: wordListSchema, set: func(d *decoder, v value, a *agent) { a.InterceptDomains = d.readDomains(v) }},
	{name: "intercept_url_pattern", set: func(d *decoder, v value, a *agent) { a.InterceptPattern = d.readPattern(v) }},
}

var browserKeys = []key[types.Browser]{
	{name: "url", set: func(d *decoder, v value, b *types.Browser) { b.URL = d.readPageURL(v) }},
	{name: "input", set: func(d *decoder, v value, b *types.Browser) { b.Input = d.readSelector(v) }},
	{name: "message", set: func(d *decoder, v value, b *types.Browser) { b.Message = d.readSelector(v) }},
	{name: "generating", set: func(d *decoder, v value, b *types.Browser) { b.Generating = d.readSelector(v) }},
	{name: "submit", set: func(d *decoder, v value, b *types.Browser) { b.Submit = d.readSelector(v) }},
	{name: "sign_in", set: func(d *decoder, v value, b *types.Browser) { b.SignIn = d.readSelector(v) }},
	{name: "binary", set: func(d *decoder, v value, b *types.Browser) { b.Binary = d.readProgram(v) }},
	{name: "port", holds: intSchema(1, math.MaxUint16), set: func(d *decoder, v value, b *types.Browser) { b.Port = d.port(v) }},
	{name: "match", set: func(d *decoder, v value, b *types.Browser) { b.Match = d.readLabel(v) }},
	{name: "headless", defaultValue: "false", holds: boolSchema, set: func(d *decoder, v value, b *types.Browser) { b.Headless = d.readBool(v) }},
	{name: "settle", defaultValue: "2s", holds: durationSchema, set: func(d *decoder, v value, b *types.Browser) { b.Settle = d.readDuration(v, time.Millisecond).Seconds() }},
	{name: "timeout", defaultValue: "2m", holds: durationSchema, set: func(d *decoder, v value, b *types.Browser) { b.Timeout = d.readDuration(v, time.Second).Seconds() }},
}

var trafficKeys = []key[Config]{
	{name: "max_size", defaultValue: "200MB", holds: sizeSchema, set: func(d *decoder, v value, c *Config) { c.Traffic.MaxSize = d.readSize(v) }},
}

var pluginKeys = []key[generic.Spec]{
	{name: "binary", required: "the program to run", set: func(d *decoder, v value, s *generic.Spec) { s.Binary = d.readProgram(v) }},
	{name: "name", set: func(d *decoder, v value, s *generic.Spec) { s.Name = d.readLabel(v) }},
	{name: "args", holds: wordListSchema, set: func(d *decoder, v value, s *generic.Spec) { s.Args = d.readWords(v) }},
	{name: "capabilities", holds: wordListSchema, set: func(d *decoder, v value, s *generic.Spec) { s.Capabilities = d.readCapabilities(v) }},
	{name: "ready_pattern", required: "a pattern for its prompt, in quotes, such as '^> $'", set: func(d *decoder, v value, s *generic.Spec) { s.ReadyPattern = d.readPattern(v) }},
	{name: "busy_pattern", set: func(d *decoder, v value, s *generic.Spec) { s.BusyPattern = d.readPattern(v) }},
	{name: "error_pattern", set: func(d *decoder, v value, s *generic.Spec) { s.ErrorPattern = d.readPattern(v) }},
	{name: "rate_limit_pattern", set: func(d *decoder, v value, s *generic.Spec) { s.RateLimitPattern = d.readPattern(v) }},
	{name: "unreachable_pattern", set: func(d *decoder, v value, s *generic.Spec) { s.UnreachablePattern = d.readPattern(v) }},
	{name: "blocked_pattern", set: func(d *decoder, v value, s *generic.Spec) { s.BlockedPattern = d.readPattern(v) }},
	{name: "approve_keys", holds: wordListSchema, set: func(d *decoder, v value, s *generic.Spec) { s.ApproveKeys = d.readWords(v) }},
	{name: "deny_keys", holds: wordListSchema, set: func(d *decoder, v value, s *generic.Spec) { s.DenyKeys = d.readWords(v) }},
	{name: "interpreter", holds: boolSchema, set: func(d *decoder, v value, s *generic.Spec) {
		if !v.isNull() {
			s.Interpreter = new(d.readBool(v))
		}
	}},
	{name: "ready_lines", defaultValue: "1", holds: intSchema(1, math.MaxInt32), set: func(d *decoder, v value, s *generic.Spec) { s.ReadyLines = d.readInt(v, math.MaxInt32) }},
	{name: "backoff", defaultValue: "30s", holds: durationSchema, set: func(d *decoder, v value, s *generic.Spec) { s.Backoff = d.readDuration(v, time.Millisecond) }},
	{name: "settle", holds: durationSchema, set: func(d *decoder, v value, s *generic.Spec) {
		if !v.isNull() {
			s.Settle = d.readDuration(v, 0)
		}
	}},
}

var routeKeys = []key[route]{
	{name: "from", required: "an agent or a role", set: func(d *decoder, v value, r *route) { r.senders = d.readSenders(v) }},
	{name: "to", required: "an agent, a role, '@ROLE' or '@all'", set: func(d *decoder, v value, r *route) { r.To = d.readRecipient(v) }},
	{name: "match", set: func(d *decoder, v value, r *route) { r.Match = d.readPattern(v) }},
	{name: "template", set: func(d *decoder, v value, r *route) { r.Template = d.readTemplate(v) }},
}

var (
	budgetSpans       = []string{"total", "day"}
	contexts          = []string{"fresh", "keep"}
	mergeModes        = []string{"auto", "manual"}
	permissions       = []types.Permission{types.PermissionReadonly, types.PermissionStandard, types.PermissionElevated, types.PermissionAutonomous}
	restartPolicies   = []types.RestartPolicy{types.RestartOnFailure, types.RestartAlways, types.RestartNever}
	knownCapabilities = []types.Capability{types.CapCodeGeneration, types.CapFileEditing, types.CapCodeReview, types.CapShellExecution}
)
