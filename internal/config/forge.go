package config

import (
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Forge says where pull requests go under `merge: pr`, and where issues come from.
type Forge struct {
	// Kind and URL are "" if they are to be read from the remote's address. URL has no slash at its end.
	Kind, URL string
	// Token is a reference such as ${FORGE_TOKEN}, and never the token itself; "" for the usual places.
	Token string
	// Remote is the git remote that is fetched from and pushed to.
	Remote string
	// Poll is the time between two looks at a pull request.
	Poll time.Duration
	// Rounds is how often a pull request's feedback may go back to its task's agent.
	Rounds int
	// IsSet is true if the team file has the section, or a variable sets one of its keys.
	IsSet bool
}

// The values of forge.kind.
const (
	GitHub = "github"
	Gitea  = "gitea"
)

var forgeKinds = []string{GitHub, Gitea, "forgejo"}

// minPoll is the least that forge.poll may be.
const minPoll = 50 * time.Millisecond

var tokenReference = regexp.MustCompile(`^\$\{([A-Za-z_][A-Za-z0-9_]*)\}$`)

// TokenVariable returns the name of the variable that Token refers to, or "".
func (f Forge) TokenVariable() string { return tokenReference.ReplaceAllString(f.Token, "$1") }

// UsesForge reports whether the team needs a forge's token, which its agents and gates then do not get.
func (w Work) UsesForge() bool { return w.Merge == MergePR || w.Forge.IsSet }

func (d *decoder) readForge(v value) (f Forge) {
	overrides := len(d.overrides)
	d.decodeSection(v, forgeKeys(&f))
	f.IsSet = !v.isNull() || len(d.overrides) > overrides
	return f
}

func (d *decoder) readForgeKind(v value) string {
	kind := readEnum(d, v, forgeKinds)
	if kind == "forgejo" {
		return Gitea
	}
	return kind
}

// readForgeURL never quotes the value in a message, since it may hold a login.
func (d *decoder) readForgeURL(v value) string {
	text := strings.TrimRight(strings.TrimSpace(d.readString(v)), "/")
	address, _ := url.Parse(text)
	switch {
	case text == "":
	case !isServerURL(text, "http", "https") || strings.ContainsAny(text, "?#"):
		d.fail(v, "url is not the address of a site; write one like https://git.example.com")
	case address.User != nil:
		d.fail(v, "url holds a login; remove it, and name the token's variable as in token: ${FORGE_TOKEN}")
	case strings.HasSuffix(text, ".git") || strings.HasSuffix(text, "/api/v1") || strings.HasSuffix(text, "/api/v3"):
		d.fail(v, "url is the address of a repository or an API; write that of the site, like https://git.example.com")
	}
	return text
}

// readForgeToken never quotes the value in a message, since it may be the token.
func (d *decoder) readForgeToken(v value) string {
	text := strings.TrimSpace(d.readString(v))
	switch {
	case text == "" || tokenReference.MatchString(text):
		return text
	case v.variable != "": // an override is in the environment already, and may hold the token itself
		return "${" + v.variable + "}"
	}
	d.fail(v, "token must name a variable, since crux stores the team file; write token: ${FORGE_TOKEN}, and export that variable")
	return ""
}

func (d *decoder) readRemoteName(v value) string {
	text := d.readString(v)
	if text == "" || strings.HasPrefix(text, "-") || strings.ContainsAny(text, ": \t\n") {
		d.fail(v, "remote is not the name of a git remote; write one that `git remote` lists, such as origin")
	}
	return text
}
