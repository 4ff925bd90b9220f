package github

import "testing"

func TestEndpoints(t *testing.T) {
	for site, want := range map[string][2]string{
		"https://github.com":               {"https://api.github.com/", "https://api.github.com/graphql"},
		"http://www.GitHub.com":            {"https://api.github.com/", "https://api.github.com/graphql"},
		"https://acme.ghe.com":             {"https://api.acme.ghe.com/", "https://api.acme.ghe.com/graphql"},
		"https://git.example.com:8443":     {"https://git.example.com:8443/api/v3/", "https://git.example.com:8443/api/graphql"},
		"https://github.com.example.com/a": {"https://github.com.example.com/a/api/v3/", "https://github.com.example.com/a/api/graphql"},
		"https://bad host":                 {"api/v3/", "api/graphql"},
	} {
		if rest, graphQL := endpoints(site); [2]string{rest, graphQL} != want {
			t.Errorf("%s: got %s and %s, want %s", site, rest, graphQL, want)
		}
	}
}
