package access

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"crux/internal/task/forge"
)

func TestLocate(t *testing.T) {
	f := newFixture(t)
	f.run("config", "url.git@github.com:.insteadOf", "gh:")
	f.run("config", "url./srv/mirror/.insteadOf", "https://codeberg.org/")
	f.write(".config/tea/config.yml", "logins:\n- {name: a, url: 'http://tea.example.com:3000/git/', ssh_host: 'ssh.example.com:2222'}\n")
	_, noSSH := exec.LookPath("ssh")
	const github = "github https://github.com acme/shop"
	for _, c := range []struct {
		remote, kind, url, want string
		isAlias                 bool
	}{
		{remote: "https://github.com/acme/shop", want: github},
		{remote: "https://dana:hunter2@WWW.GitHub.com/acme/shop.git/", want: github},
		{remote: "git@github.com:acme/shop.git", want: github},
		{remote: "org-123@github.com:/acme/shop", want: github},
		{remote: "ssh://git@ssh.github.com:443/acme/shop.git", want: github},
		{remote: "git://github.com/acme/shop.git", want: github},
		{remote: "gh:acme/shop", want: github},
		{remote: "work:acme/shop", want: github, isAlias: true},
		{remote: "git@github.com-home:acme/shop.git", want: github, isAlias: true},
		{remote: "forge:acme/shop", want: " https://git.example.com acme/shop", isAlias: true},
		{remote: "git@git.example.org:acme/shop", want: " https://git.example.org acme/shop"},
		{remote: "acme@acme.ghe.com:acme/shop.js.git", want: "github https://acme.ghe.com acme/shop.js"},
		{remote: "https://codeberg.org/acme/shop.git", want: "gitea https://codeberg.org acme/shop"},
		{remote: "https://github.com.example.com/acme/shop", want: " https://github.com.example.com acme/shop"},
		{remote: "http://example.com:3000/tools/git/acme/shop.git", want: " http://example.com:3000/tools/git acme/shop"},
		{remote: "ssh://git@example.com:2222/acme/shop.git", kind: "gitea", want: "gitea https://example.com acme/shop"},
		{remote: "ssh://git@[2001:db8::1]:2222/acme/shop.git", want: " https://[2001:db8::1] acme/shop"},
		{remote: "ssh://git@ssh.example.com:2222/acme/shop.git", want: "gitea http://tea.example.com:3000/git acme/shop"},
		{remote: "/srv/git/acme/shop.git", kind: "gitea", url: "http://example.com", want: "gitea http://example.com acme/shop"},
		{remote: "../shop.git", want: "the remote origin is not on a site; name another in forge.remote, or set forge.kind"},
		{remote: "file:///srv/acme/shop", want: "the remote origin is not on a site"},
		{remote: "https://dana:hunter2@example.com/shop", want: "the address of the remote origin does not end in OWNER/NAME"},
	} {
		if c.isAlias && noSSH != nil {
			continue
		}
		f.setRemote(c.remote)
		f.cfg.Kind, f.cfg.URL = c.kind, c.url
		at, err := f.locate(t.Context())
		got := fmt.Sprintf("%s %s %s/%s", at.kind, at.URL, at.Owner, at.Name)
		if err == nil && got != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s: got %q and %v, want %q", c.remote, got, err, c.want)
		}
	}
	f.cfg.Remote = "upstream"
	if _, err := f.locate(t.Context()); err == nil || !strings.Contains(err.Error(), "`git remote add upstream URL`") {
		t.Errorf("with no such remote: %v", err)
	}
}

func TestAnUnknownHostIsAskedWithoutAToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s got credentials", r.URL)
		}
		switch r.URL.Path {
		case "/open/api/v1/version":
			fmt.Fprint(w, `{"version":"11.0.3+gitea-1.22.0"}`)
		case "/private/api/v1/version":
			http.Error(w, `{"message":"Only signed in user is allowed to call APIs."}`, http.StatusForbidden)
		case "/enterprise/api/v3/meta":
			w.Header().Set("X-GitHub-Enterprise-Version", "3.17.0")
			w.WriteHeader(http.StatusUnauthorized)
		case "/moved/api/v1/version":
			http.Redirect(w, r, "/open/api/v1/version", http.StatusFound)
		case "/down/api/v1/version":
			w.WriteHeader(http.StatusBadGateway)
		default:
			fmt.Fprint(w, "<html>Sign in</html>")
		}
	}))
	defer server.Close()
	f := newFixture(t)
	f.env = append(f.env, "GITEA_TOKEN=for-gitea", "GH_ENTERPRISE_TOKEN=for-enterprise")
	for path, want := range map[string]string{
		"open": "for-gitea", "private": "for-gitea", "enterprise": "for-enterprise",
		"moved": "fix: if it is one of them, " + addKeys, "other": "fix: if it is one of them, " + addKeys, "down": "fix: ",
	} {
		f.setRemote(strings.Replace(server.URL, "://", "://dana:hunter2@", 1) + "/" + path + "/acme/shop.git")
		err := f.connect(t.Context())
		got := f.token
		if failure, ok := errors.AsType[*forge.Error](err); ok {
			got = "fix: " + failure.Fix
		}
		if got != want {
			t.Errorf("%s: got %q (%v), want %q", path, got, err, want)
		}
	}
}
