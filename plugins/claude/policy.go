package claude

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"howett.net/plist"

	"crux/internal/fileutil"
)

// policyDir and profileDir hold an organisation's managed settings: as files, and
// as the profiles of macOS. No variable moves them.
var policyDir, profileDir = func() (string, string) {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode", "/Library/Managed Preferences"
	}
	return "/etc/claude-code", ""
}()

// policy is what an organisation has set for Claude Code.
type policy struct {
	// sources are the managed settings, the weakest first. Which of them count depends on
	// the sign-in and on a server's answer, so crux keeps to the limits of all.
	sources []settings
	// isPartial says that some could not be read, or are computed as Claude Code starts.
	isPartial bool
	// hasManagedServers says that there is a managed-mcp.json, and servers are those in it.
	hasManagedServers bool
	servers           settings
}

func readPolicy(getenv func(string) string) (p policy) {
	found := func(s settings, err error) settings {
		missing := errors.Is(err, fs.ErrNotExist)
		p.isPartial = p.isPartial || err != nil && !missing || s["policyHelper"] != nil || s["policyHelpers"] != nil
		return s
	}
	local := found(readSettings(filepath.Join(policyDir, "managed-settings.json")))
	dropInDir := filepath.Join(policyDir, "managed-settings.d")
	dropIns, err := os.ReadDir(dropInDir)
	found(nil, err)
	for _, file := range dropIns {
		if name := file.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") {
			local = merge(local, found(readSettings(filepath.Join(dropInDir, name))))
		}
	}
	p.sources = []settings{local}
	for _, path := range profiles() {
		p.sources = append(p.sources, found(readProfile(path)))
	}
	// What Claude Code last fetched from the organisation's account.
	p.sources = append(p.sources, found(readSettings(filepath.Join(configDir(getenv), "remote-settings.json"))))

	managed, err := readSettings(filepath.Join(policyDir, "managed-mcp.json"))
	p.hasManagedServers, p.servers = !errors.Is(err, fs.ErrNotExist), managed.section("mcpServers")
	return p
}

// profiles returns where macOS keeps the device's profile and the user's.
func profiles() []string {
	if profileDir == "" {
		return nil
	}
	const name = "com.anthropic.claudecode.plist"
	paths := []string{filepath.Join(profileDir, name)}
	if account, err := user.Current(); err == nil {
		paths = append(paths, filepath.Join(profileDir, account.Username, name))
	}
	return paths
}

func readProfile(path string) (settings, error) {
	var profile map[string]any
	data, err := fileutil.ReadSettings(path)
	if err == nil {
		_, err = plist.Unmarshal(data, &profile)
	}
	return profile, err
}

// isEnabled reports whether any source turns a switch on.
func (p policy) isEnabled(name string) bool {
	return slices.ContainsFunc(p.sources, func(s settings) bool { return s[name] == true })
}

// merge lays settings over others as Claude Code does: lists add up, and single values are replaced.
func merge(layers ...settings) settings {
	merged := settings{}
	for _, layer := range layers {
		for name := range layer {
			switch value := layer[name].(type) {
			case map[string]any:
				merged[name] = map[string]any(merge(merged.section(name), value))
			case []any:
				merged[name] = slices.Concat(merged.list(name), value)
			default:
				merged[name] = value
			}
		}
	}
	return merged
}
