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

// Limits is what a node's user allows the hub to do there. It is stored in the Membership.
type Limits struct {
	// Allow names the plugins that may run.
	Allow []string `json:"allow"`
	// MaxPermission is the highest permission tier; "" means standard.
	MaxPermission    types.Permission `json:"max_permission"`
	AcceptConnectors bool             `json:"accept_connectors"`
	// AllowArgs are the words that args may hold.
	AllowArgs []string `json:"allow_args,omitempty"`
	// AllowEnv names the variables that env may set, unset or expand.
	AllowEnv []string `json:"allow_env,omitempty"`
	// AllowSettings are the values that the guardedKeys may have, each as KEY=VALUE.
	AllowSettings []string `json:"allow_settings,omitempty"`
}

// guardedKeys are the settings of an agent that can run a program, widen its permissions or
// give access to the node, whatever its permission tier.
var guardedKeys = []string{"command", "allow", "sandbox", "intercept", "browser.binary", "browser.port", "browser.url"}

// tiers lists the permission tiers from lowest to highest.
var tiers = []types.Permission{types.PermissionReadonly, types.PermissionStandard, types.PermissionElevated, types.PermissionAutonomous}

const luaPrefix = "lua:"

// Check rejects an invalid limit, and names the flag that set it.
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
		if setting == "" { // this is how a stored list is cleared
			continue
		}
		key, value, _ := strings.Cut(setting, "=")
		if value == "" || !slices.Contains(guardedKeys, key) {
			return fmt.Errorf("--allow-setting takes KEY=VALUE, where KEY is one of %s; change %q",
				strings.Join(guardedKeys, ", "), setting)
		}
	}
	return nil
}

func (l Limits) tier() types.Permission { return cmp.Or(l.MaxPermission, types.PermissionStandard) }

// allowedPlugin looks up a plugin name from the hub in Allow. It returns the spelling of the
// node's user, so that the hub cannot pick another kind of plugin by spelling it differently.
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
// with the same name count as two plugins.
func canonicalName(name string) string {
	name = strings.ToLower(name)
	if script := strings.TrimPrefix(name, luaPrefix); !isAdapter(script) {
		return script
	}
	return name
}

func isAdapter(name string) bool { return slices.Contains(pluginloader.Adapters(), name) }

// admitRecon refuses a connector unless it is allowed, or belongs to an allowed adapter.
// A recon runs its agent as readonly, which every limit allows.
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

// admitMessage refuses --raw for an agent that has commands of its own, such as a leading "!",
// since no tier restricts those. A regex plugin always gets its text unchanged, so it is exempt.
func (l Limits) admitMessage(message types.Message, plugin string, regex map[string]generic.Spec) error {
	plugin, _ = l.allowedPlugin(plugin)
	_, isRegex := regex[plugin]
	if message.Raw && !isRegex && l.tier() != types.PermissionAutonomous {
		return limitError{{"--raw", "--max-permission autonomous"}}
	}
	return nil
}

func (l Limits) pluginViolation(name string) violation {
	return violation{"plugin " + quote(name), "--allow " + quote(strings.Join(append(slices.Clone(l.Allow), name), ","))}
}

// violation is something that the limits forbid, and the flags that would allow it.
type violation struct{ what, flags string }

// limitError lists all violations at once, so that the user has to join again only once.
type limitError []violation

func (e limitError) Error() string {
	var whats, flags []string
	for _, v := range e {
		whats = append(whats, v.what)
		flags = append(flags, v.flags)
	}
	return fmt.Sprintf("the node does not allow %s; go without, or run `crux node join %s` there",
		strings.Join(whats, ", "), strings.Join(flags, " "))
}

// quote makes a word safe to paste into a shell.
func quote(word string) string {
	if word != "" && hasOnly(word, "_-.,/:=@+") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// hasOnly reports whether a text has only ASCII letters, digits and the given symbols.
func hasOnly(text, symbols string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"+symbols, r)
	})
}
