package access

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/redact"
)

func TestATokenGoesOnlyToItsSite(t *testing.T) {
	f := newFixture(t)
	f.setRemote("/srv/acme/shop")
	f.write("gh-signed.example.com", "from-gh\n")
	f.write(".config/tea/config.yml", `logins:
- {url: "https://tea.example.com", token: from-tea}
- {url: "https://tea.example.com/", token: from-default, default: true}
- {url: "https://tea.example.com", token: from-last}`)
	base := f.env
	const none = " needs a token, and "
	for _, c := range []struct{ kind, host, key, env, want string }{
		{"github", "github.com", "", "GITHUB_TOKEN=b GH_TOKEN=a", "a"},
		{"github", "github.com", "", "GITHUB_TOKEN=b GH_TOKEN=", "b"},
		{"github", "acme.ghe.com", "", "GH_TOKEN=a GH_ENTERPRISE_TOKEN=b", "a"},
		{"github", "localhost:8443", "", "GITHUB_TOKEN=a", "a"},
		{"github", "github.com", "${MINE}", "GH_TOKEN=a MINE=b", "b"},
		{"github", "github.com", "${MINE}", "GH_TOKEN=a", none + "MINE is not set; export MINE, and run `crux up`"},
		{"github", "github.com", "", "GITEA_TOKEN=a GH_ENTERPRISE_TOKEN=b", none + "crux finds none; export GH_TOKEN and run `crux up`"},
		{"github", "github.com", "", "GITHUB_TOKEN=a GITHUB_SERVER_URL=https://gitea.example.com", none},
		{"github", "example.com", "", "GH_TOKEN=a GITHUB_TOKEN=b", none + "crux finds none; export GH_ENTERPRISE_TOKEN"},
		{"github", "example.com", "", "GH_TOKEN=a GITHUB_ENTERPRISE_TOKEN=b", "b"},
		{"github", "example.com", "", "GITHUB_TOKEN=a GITHUB_SERVER_URL=https://example.com", "a"},
		{"github", "example.com", "", "GH_ENTERPRISE_TOKEN=a GH_HOST=other.example.com", none + "crux finds none; name a variable in forge.token"},
		{"github", "signed.example.com", "", "GH_ENTERPRISE_TOKEN=a GH_HOST=other.example.com", "from-gh"},
		{"gitea", "example.com", "", "GITHUB_TOKEN=a CODEBERG_TOKEN=b", none + "crux finds none; export GITEA_TOKEN"},
		{"gitea", "example.com", "", "FORGEJO_TOKEN=a", "a"},
		{"gitea", "example.com", "", "GITEA_TOKEN=a GITEA_INSTANCE_URL=https://other.example.com", none},
		{"gitea", "codeberg.org", "", "GITEA_TOKEN=a CODEBERG_TOKEN=b", "b"},
		{"gitea", "tea.example.com", "", "", "from-default"},
		{"gitea", "tea.example.com", "", "GITEA_TOKEN=a", "a"},
		{"gitea", "tea.example.com:8443", "", "", none},
		{"", "signed.example.com", "", "", "from-gh"},
		{"", "example.com", "", "GITHUB_TOKEN=a", none + "crux finds none; export GITEA_TOKEN or GH_ENTERPRISE_TOKEN"},
	} {
		f.cfg = config.Forge{Remote: "origin", Kind: c.kind, URL: "https://" + c.host, Token: c.key}
		f.env = slices.Concat(base, strings.Fields(c.env))
		got, err := f.findTokenOffline(t.Context())
		isRight := err == nil && got == c.want
		if strings.HasPrefix(c.want, none) {
			isRight = err != nil && strings.HasPrefix(err.Error(), f.cfg.URL+c.want)
		}
		if !isRight {
			t.Errorf("%+v: got %q and %v", c, got, err)
		}
	}
}

func TestANewSignInIsFoundAfterARefusal(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.Header.Get("Authorization"), " renewed-sign-in") {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"number": 1, "state": "open"}`)
	}))
	defer server.Close()
	f := newFixture(t)
	f.cfg.Kind = config.GitHub
	f.setRemote(server.URL + "/acme/shop")
	signIn := "gh-" + server.Listener.Addr().String()
	ask := func() error {
		client, err := f.Forge(t.Context())
		if err == nil {
			_, err = client.PullRequest(t.Context(), 1)
		}
		return err
	}
	if err := ask(); err == nil || !strings.Contains(err.Error(), "gh auth login") {
		t.Fatalf("before any sign-in: %v", err)
	}
	f.write(signIn, "expired-sign-in")
	if err := ask(); err == nil || !strings.Contains(err.Error(), "refuses the token") {
		t.Fatalf("with an expired sign-in: %v", err)
	}
	f.write(signIn, "renewed-sign-in")
	if err := ask(); err != nil {
		t.Fatal(err)
	}
	if got := redact.Mask("saw renewed-sign-in and " + basicLogin("renewed-sign-in")); got != "saw [redacted] and [redacted]" {
		t.Errorf("masked as %q", got)
	}
}
