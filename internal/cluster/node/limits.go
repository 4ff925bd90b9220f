package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crux/generic"
	"crux/internal/pluginloader"
	"crux/pkg/types"
)

// Limits is what a node's user lets the hub do there. It is stored at joining.
type Limits struct {
	// Allow names the plugins that may run.
	Allow []string `json:"allow"`
	// MaxPermission is the widest tier; "" is standard.
	MaxPermission    types.Permission `json:"max_permission"`
	AcceptConnectors bool             `json:"accept_connectors"`
	// AllowArgs are the words that args may hold.
	AllowArgs []string `json:"allow_args,omitempty"`
	// AllowEnv names the variables that env may set, unset or expand.
	AllowEnv []string `json:"allow_env,omitempty"`
	// AllowSettings are the values that the guardedKeys may have, each as KEY=VALUE.
	AllowSettings []string `json:"allow_settings,omitempty"`
}

// guardedKeys are the keys of an agent that run a program, widen a tier or reach
// into the node, whatever the plugin's own limits.
var guardedKeys = []string{"command", "allow", "intercept", "browser.binary", "browser.port", "browser.url"}

var tiers = []types.Permission{types.PermissionReadonly, types.PermissionStandard, types.PermissionElevated, types.PermissionAutonomous}

const luaPrefix = "lua:"

// Check reports a limit that cannot mean anything, by the flag that gave it.
func (l Limits) Check() error {
	if !slices.Contains(tiers, l.tier()) {
		return fmt.Errorf("unknown --max-permission %q; use readonly, standard, elevated or autonomous", l.MaxPermission)
	}
	for _, name := range l.AllowEnv {
		if name == "" || strings.ContainsAny(name, "=* ") {
			return fmt.Errorf("--allow-env takes the whole names of variables, without values; change %q", name)
		}
	}
	for _, setting := range l.AllowSettings {
		// An empty one is how a stored list is cleared.
		if key, value, _ := strings.Cut(setting, "="); setting != "" && (value == "" || !slices.Contains(guardedKeys, key)) {
			return fmt.Errorf("--allow-setting takes KEY=VALUE, where KEY is one of %s; change %q", strings.Join(guardedKeys, ", "), setting)
		}
	}
	return nil
}

func (l Limits) tier() types.Permission { return cmp.Or(l.MaxPermission, types.PermissionStandard) }

// allowedPlugin returns the allowed plugin that the hub means by a name. It is spelt as
// the node's user spelt it, so no other spelling can pick another kind of plugin.
func (l Limits) allowedPlugin(name string) (string, bool) {
	i := slices.Index(l.Allow, name)
	if i < 0 {
		i = slices.IndexFunc(l.Allow, func(allowed string) bool { return canonicalName(allowed) == canonicalName(name) })
	}
	if i < 0 {
		return "", false
	}
	if lower := strings.ToLower(l.Allow[i]); isAdapter(lower) {
		return lower, true
	}
	return l.Allow[i], true
}

// canonicalName is the same for all spellings of a plugin. An adapter and the connector
// of its name are two plugins.
func canonicalName(name string) string {
	name = strings.ToLower(name)
	if script := strings.TrimPrefix(name, luaPrefix); !isAdapter(script) {
		return script
	}
	return name
}

func isAdapter(name string) bool { return slices.Contains(pluginloader.Adapters(), name) }

// admitRecon refuses a connector that is neither allowed nor an allowed adapter's.
// A recon asks its agent as readonly, which is within any limit.
func (l Limits) admitRecon(connector string) error {
	connector = strings.TrimPrefix(connector, luaPrefix)
	for _, allowed := range l.Allow {
		if adapter, err := pluginloader.Load(allowed, nil); err == nil {
			allowed = adapter.Connector()
		}
		if strings.TrimPrefix(allowed, luaPrefix) == connector {
			return nil
		}
	}
	return limitError{l.pluginViolation(connector)}
}

// admitMessage refuses --raw where the agent has commands of its own, such as a
// leading !, which no tier holds back. A regex plugin gets every text as it is.
func (l Limits) admitMessage(message types.Message, plugin string, regex map[string]generic.Spec) error {
	plugin, _ = l.allowedPlugin(plugin)
	if _, isRegex := regex[plugin]; message.Raw && !isRegex && l.tier() != types.PermissionAutonomous {
		return limitError{{"--raw", "--max-permission autonomous"}}
	}
	return nil
}

func (l Limits) pluginViolation(name string) violation {
	return violation{"plugin " + quote(name), "--allow " + quote(strings.Join(append(slices.Clone(l.Allow), name), ","))}
}

// violation is something that the limits forbid, and the flags that would allow it.
type violation struct{ what, flags string }

// limitError names all that is lacking at once, so that one more joining is enough.
type limitError []violation

func (r limitError) Error() string {
	var whats, flags []string
	for _, l := range r {
		whats = append(whats, l.what)
		flags = append(flags, l.flags)
	}
	return fmt.Sprintf("the node does not allow %s; go without, or run `crux node join %s` there", strings.Join(whats, ", "), strings.Join(flags, " "))
}

// quote makes a word safe to paste into a shell.
func quote(word string) string {
	if word != "" && hasOnly(word, "_-.,/:=@+") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// hasOnly reports whether a text has only ASCII letters, digits and the given signs.
func hasOnly(text, symbols string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"+symbols, r)
	})
}
