package node

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"crux/internal/config"
	"crux/pkg/types"
)

// admit checks an agent from the hub against the limits, and returns it as the node will run it.
// Its Workdir arrives relative to root, and is made absolute.
func (l Limits) admit(agent types.AgentConfig, root string) (types.AgentConfig, error) {
	agent.Permission = cmp.Or(agent.Permission, types.PermissionStandard)
	workdir, workdirErr := resolveInside(root, agent.Workdir)
	if err := cmp.Or(checkForm(agent), workdirErr); err != nil {
		return types.AgentConfig{}, err
	}
	var violations limitError
	plugin, allowed := l.allowedPlugin(agent.Plugin)
	if !allowed {
		violations = append(violations, l.pluginViolation(agent.Plugin))
	}
	if slices.Index(tiers, agent.Permission) > slices.Index(tiers, l.tier()) {
		violations = append(violations, violation{"permission " + string(agent.Permission), "--max-permission " + string(agent.Permission)})
	}
	violations = slices.Concat(violations,
		checkListed(agent.Args, l.AllowArgs, "args", "--allow-arg"),
		checkListed(envNames(agent), l.AllowEnv, "env", "--allow-env"),
		checkListed(l.guardedSettings(agent), l.AllowSettings, "the setting", "--allow-setting"))
	if len(violations) > 0 {
		return types.AgentConfig{}, violations
	}
	agent.Plugin = plugin
	agent.Workdir = workdir
	return agent, nil
}

// checkForm refuses malformed settings, which no flag can allow.
func checkForm(agent types.AgentConfig) error {
	switch {
	case !slices.Contains(tiers, agent.Permission):
		return fmt.Errorf("the node knows no permission %q; use readonly, standard, elevated or autonomous", agent.Permission)
	// A model goes on a command line, and into a config in which OpenCode expands {env:…} and {file:…}.
	case strings.HasPrefix(agent.Model, "-") || !hasOnly(agent.Model, "_-./:@+[]=, "):
		return fmt.Errorf("the node does not take %q for a model; write the model's plain name", agent.Model)
	}
	return cmp.Or(config.CheckAgentName(agent.Name), config.CheckAgentName(cmp.Or(agent.Role, agent.Name)))
}

// checkListed returns a violation if some wanted words are not allowed. Its flags
// repeat the allowed words, since a flag replaces the stored list.
func checkListed(wanted, allowed []string, key, flag string) limitError {
	var missing, flags []string
	all := slices.Clone(allowed)
	for _, word := range wanted {
		if !slices.Contains(all, word) {
			all = append(all, word)
			missing = append(missing, quote(word))
		}
	}
	if missing == nil {
		return nil
	}
	for _, word := range all {
		flags = append(flags, flag+" "+quote(word))
	}
	return limitError{{key + " " + strings.Join(missing, " "), strings.Join(flags, " ")}}
}

// envNames returns the variables that an agent's env sets, unsets or reads. Reading counts,
// because ${KEY} in a URL would send the node's key elsewhere.
func envNames(agent types.AgentConfig) []string {
	names := slices.AppendSeq(slices.Clone(agent.Unset), maps.Keys(agent.Env))
	config.Expand(agent, func(name string) string {
		names = append(names, name)
		return ""
	})
	slices.Sort(names)
	return names
}

// guardedSettings returns an agent's values of the guardedKeys, as KEY=VALUE.
func (l Limits) guardedSettings(agent types.AgentConfig) (settings []string) {
	add := func(has bool, key, value string) {
		if has {
			settings = append(settings, key+"="+value)
		}
	}
	add(len(agent.Command) > 0, "command", commandLine(agent.Command))
	for _, command := range agent.Allow {
		// This widens even the elevated tier: it lets a command out of Codex's sandbox.
		add(l.tier() != types.PermissionAutonomous, "allow", command)
	}
	// Above readonly, the hub can approve any command anyway.
	add(agent.Sandbox && l.tier() == types.PermissionReadonly, "sandbox", "true")
	add(agent.Intercept, "intercept", "true")
	page := agent.Browser
	add(page.Binary != "", "browser.binary", page.Binary)
	add(page.Port != 0, "browser.port", strconv.Itoa(page.Port))
	scheme, _, _ := strings.Cut(strings.ToLower(page.URL), "://")
	add(page.URL != "" && scheme != "http" && scheme != "https", "browser.url", page.URL)
	return settings
}

// commandLine joins words unambiguously: no two lists give the same line.
func commandLine(words []string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, ` "`) {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

// resolveInside joins root and a folder, which need not exist yet. It fails if the result is outside root.
func resolveInside(root, folder string) (string, error) {
	if !filepath.IsLocal(cmp.Or(folder, ".")) {
		return "", fmt.Errorf("the node does not allow workdir %s, which is outside the project; name a folder inside it", folder)
	}
	path := filepath.Join(root, folder)
	existing := path
	for _, err := os.Lstat(existing); errors.Is(err, fs.ErrNotExist); _, err = os.Lstat(existing) {
		existing = filepath.Dir(existing)
	}
	top, rootErr := filepath.EvalSymlinks(root)
	target, err := filepath.EvalSymlinks(existing)
	if err = cmp.Or(rootErr, err); err != nil {
		return "", fmt.Errorf("workdir %s on the node: %w; create the folder or change workdir", folder, err)
	}
	relative, err := filepath.Rel(top, target)
	if err != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("the node does not allow workdir %s, where a link leads out of the project; name a folder inside it", folder)
	}
	return path, nil
}
