package redact

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestLine(t *testing.T) {
	var s Strict
	s.Learn("SHOP_TOKEN", "plain-words-only")
	s.Learn("EDITOR", "plain-editor")
	for line, want := range map[string]string{
		"plain-editor plain-words-only":                   "plain-editor [redacted]",
		"serve --token abc --port 80":                     "serve --token [redacted] --port 80",
		"serve --verbose --apiKey 'a b' docs":             "serve --verbose --apiKey [redacted] docs",
		"serve --token Bearer abc docs":                   "serve --token [redacted] [redacted] docs",
		"serve -token secret: abc docs":                   "serve -token [redacted] [redacted] docs",
		"password: --token abc docs":                      "password: [redacted] [redacted] docs",
		"run --pass -e db=abc docs":                       "run --pass [redacted] db=[redacted] docs",
		"serve --api-key=abc docs":                        "serve --api-key=[redacted] docs",
		"proxy -H X-Team: a b --debug":                    "proxy -H X-Team: [redacted] --debug",
		"docker run -e DB=abc -e HOME image:1":            "docker run -e DB=[redacted] -e HOME image:1",
		"https://me:p@ss@example.com/mcp?team=a&b#c":      "https://[redacted]@example.com/mcp?team=[redacted]&[redacted]#[redacted]",
		"https://example.com/s/0a1b2c3d4e5f6a7b/sse":      "https://example.com/s/[redacted]/sse",
		"https://me:pw@example.com/?to=a@b&c=d":           "https://[redacted]@example.com/?to=[redacted]&c=[redacted]",
		"postgres://me:p#w@db/shop":                       "postgres://[redacted]@db/shop",
		`serve --config {"env":{"A":"b"}}`:                "serve --config [redacted]",
		"serve 0a1b2c3d4e5f6a7b":                          "serve [redacted]",
		"npx -y @modelcontextprotocol/server-github@1.20": "",
		"serve --token-file /etc/shop --mode=fast":        "",
		"http://localhost:8080/@shop/sequential-thinking": "",
		"https://auth.example.com:8443/v1/mcp":            "",
		"Fix the token parser":                            "",
	} {
		if want == "" {
			want = line
		}
		if got := s.Line(line); got != want {
			t.Errorf("Line(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestArgsKeepWhatIsHarmless(t *testing.T) {
	args := []string{"-y", "@shop/server", "--no-auth", "--port=80", "-e", "HOME", "-v", "/a:/b", "shop/token:1", "/home/me/docs", ""}
	if got := new(Strict).Args(args); !slices.Equal(got, args) {
		t.Errorf("got %q, want them as they were", got)
	}
}

// A secret of any make is put in each place where settings hold one, among
// harmless arguments. No piece of it may come out.
func TestNoSecretSurvives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 25 {
		// These letters are in nothing else, so one that is left has leaked.
		alphabet := pick("jq", "JQZjq789", "jq789")
		word := func(least int) string {
			letters := make([]byte, least+random.IntN(12))
			for i := range letters {
				letters[i] = alphabet[random.IntN(len(alphabet))]
			}
			return string(letters)
		}
		plain := word(2) + pick("", "-", "_", ".", "+", "/", "=", "!", "%", "@", ":") + word(2)
		wild := plain + pick("", " ", `"`, "'", "\n", "é", " -", "&", "#", `\`) + word(1)
		flag := pick("--token", "--api-key", "--apiKey", "--password", "--client-secret", "-pass", "--access_token")
		key := pick("token", "api_key", "apiKey", "PASSWORD", "clientSecret", "x-api-key", "Authorization", "GITHUB_PAT")
		inArgs := func(secret string) [][]string {
			return [][]string{
				{flag, secret}, {flag + "=" + secret}, {"NAME=" + secret},
				{pick("-H", "--header"), pick("Authorization: Bearer ", "X-Team:", "Cookie: a=") + secret},
				{"--header=X-Team: " + secret},
				{pick("-e", "--env"), pick("NAME=", "name=") + secret}, {"--env=name=" + secret},
				{"-u", "me:" + secret}, {"--headers", "X-Team", secret}, {"me:" + word(3) + "@tcp(db)/shop"},
				{"--config", `{"name": "` + secret + `"}`},
				{"postgres://me:" + plain + "@db/shop"}, {"--url=https://" + word(4) + "@example.com"},
				{"https://example.com/mcp?a=b&" + pick("c", key) + "=" + plain},
				{"https://example.com/" + word(20) + pick("", "/sse")},
			}
		}
		among := func(args []string) []string {
			return slices.Concat([]string{"serve", pick("-y", "docs", "--port=1")}, args, []string{pick("--debug", "docs")})
		}
		trees := []any{
			map[string]any{key: wild}, map[string]any{"a": []any{map[string]any{key: []string{wild}}}},
			map[string]any{pick("env", "headers", "http_headers"): map[string]string{"A": wild}},
			map[string]any{"contents": wild}, "[env]\nA = " + wild, key + pick(": ", "=", " = ") + plain,
			map[string]any{key: word(8)},
		}
		for _, args := range inArgs(wild) {
			trees = append(trees, among(args))
		}
		for _, args := range inArgs(plain) {
			trees = append(trees, strings.Join(among(args), " "), []string{"sh", "-c", strings.Join(among(args), " ")})
		}
		for _, tree := range trees {
			encoded, _ := json.Marshal(tree)
			if err := json.Unmarshal(encoded, &tree); err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(new(Strict).Tree(tree)); strings.ContainsAny(got, "JQZjq789") {
				t.Fatalf("%s\ncame out as %s", encoded, got)
			}
		}
		message := fmt.Sprintf("line 3: found %q instead", wild)
		if got := new(Strict).Error(message); strings.ContainsAny(got, "JQZjq789") || !strings.HasPrefix(got, "line 3") {
			t.Fatalf("%s\ncame out as %s", message, got)
		}
	}
}

func TestALearntSecretIsMaskedElsewhere(t *testing.T) {
	var tree any
	settings := `{"env": {"A": "horse-battery-1", "MODE": "production", "ROOT": "/home/me/v1"}, "args": ["--token", "staple-correct"],
		"headers": {"X": "Bearer tokenwords"}, "contents": "{\"password\": \"inner-words\"}"}`
	if err := json.Unmarshal([]byte(settings), &tree); err != nil {
		t.Fatal(err)
	}
	var s Strict
	s.LearnFrom(tree)
	got := s.Name("horse-battery-1 staple-correct tokenwords inner-words production /home/me/v1")
	if want := strings.Repeat(mask+" ", 4) + "production /home/me/v1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
