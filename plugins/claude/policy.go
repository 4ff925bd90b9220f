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
	// sources are the managed settings, lowest priority first. Which of them apply depends on the
	// sign-in and on a server's answer, so crux respects the restrictions of all.
	sources []settings
	// isPartial means that some sources could not be read, or are computed when Claude Code starts.
	isPartial bool
	// hasManagedServers means that there is a managed-mcp.json, and servers are the MCP servers in
	// it.
	hasManagedServers bool
	servers           settings
}

func readPolicy(getenv func(string) string) (p policy) {
	// track passes a source through, and notes if it is incomplete.
	track := func(s settings, err error) settings {
		isUnreadable := err != nil && !errors.Is(err, fs.ErrNotExist)
		isComputed := s["policyHelper"] != nil || s["policyHelpers"] != nil
		p.isPartial = p.isPartial || isUnreadable || isComputed
		return s
	}
	local := track(readSettings(filepath.Join(policyDir, "managed-settings.json")))
	dropInDir := filepath.Join(policyDir, "managed-settings.d")
	dropIns, err := os.ReadDir(dropInDir)
	track(nil, err)
	for _, file := range dropIns {
		name := file.Name()
		if strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") {
			local = merge(local, track(readSettings(filepath.Join(dropInDir, name))))
		}
	}
	p.sources = []settings{local}
	for _, path := range profiles() {
		p.sources = append(p.sources, track(readProfile(path)))
	}
	// What Claude Code last fetched from the organisation's account.
	p.sources = append(p.sources, track(readSettings(filepath.Join(configDir(getenv), "remote-settings.json"))))

	managed, err := readSettings(filepath.Join(policyDir, "managed-mcp.json"))
	p.hasManagedServers = !errors.Is(err, fs.ErrNotExist)
	p.servers = managed.section("mcpServers")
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
	if err != nil {
		return nil, err
	}
	_, err = plist.Unmarshal(data, &profile)
	return profile, err
}

// isEnabled reports whether any source sets the key to true.
func (p policy) isEnabled(name string) bool {
	return slices.ContainsFunc(p.sources, func(s settings) bool { return s[name] == true })
}

// merge combines settings as Claude Code does: lists are joined, and a later value replaces an
// earlier one.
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
