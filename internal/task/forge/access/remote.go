package access

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"crux/internal/task/forge"
	"crux/internal/task/worktree/git"
)

// scpLike matches [USER@]HOST:PATH. As in git, a slash before the colon makes it a local path.
var scpLike = regexp.MustCompile(`^(?:[^/@]*@)?(\[[^/\]]+\]|[^/:]+):(.*)$`)

// parseAddress reads any form of a remote's address. A local path has no host.
func parseAddress(text string) *url.URL {
	if strings.Contains(text, "://") {
		address, err := url.Parse(text)
		if err != nil {
			return &url.URL{}
		}
		address.Host = strings.ToLower(address.Host)
		return address
	}
	if match := scpLike.FindStringSubmatch(text); match != nil {
		return &url.URL{Scheme: "ssh", Host: strings.ToLower(match[1]), Path: match[2]}
	}
	return &url.URL{Path: text}
}

func isWeb(address *url.URL) bool { return address.Scheme == "https" || address.Scheme == "http" }

// splitPath splits an address's path into the site's own path, the owner and the name. The owner is "" if it has too few parts.
func splitPath(path string) (sitePath, owner, name string) {
	path = strings.TrimSuffix(strings.TrimRight(path, "/"), ".git")
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if len(parts) < 2 {
		return "", "", ""
	}
	last := len(parts) - 1
	for _, part := range parts[:last-1] {
		sitePath += "/" + part
	}
	return sitePath, parts[last-1], parts[last]
}

func (s *site) git() git.Client { return git.Client{Dir: s.dir} }

// readRemote returns the address that git fetches from, after url.insteadOf. If that
// leads to a mirror on this machine, it returns the address as it is written.
func (s *site) readRemote(ctx context.Context) (*url.URL, error) {
	text, err := s.git().Output(ctx, "remote", "get-url", "--", s.cfg.Remote)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(&forge.Error{
			Cause: "the repository has no remote " + s.cfg.Remote,
			Fix:   fmt.Sprintf("add it with `git remote add %s URL`, or name another in forge.remote", s.cfg.Remote),
		}))
	}
	address := parseAddress(text)
	if address.Host != "" {
		return address, nil
	}
	written, err := s.git().Query(ctx, "config", "remote."+s.cfg.Remote+".url")
	return parseAddress(written), err
}

var sshHostName = regexp.MustCompile(`(?m)^hostname (\S+)`)

// resolveAlias returns the host that ssh's settings give for a name. `ssh -G` connects to nothing.
func (s *site) resolveAlias(ctx context.Context, alias string) string {
	configured, _ := s.git().Query(ctx, "config", "core.sshCommand")
	ssh := cmp.Or(s.env.get("GIT_SSH_COMMAND"), configured, "ssh")
	match := sshHostName.FindStringSubmatch(s.runShell(ctx, ssh+` -G -- "$1"`, alias))
	// A site's certificate is for its name, and not for the number that ssh is told to use.
	if match == nil || net.ParseIP(match[1]) != nil && strings.Contains(alias, ".") {
		return alias
	}
	return strings.ToLower(match[1])
}
