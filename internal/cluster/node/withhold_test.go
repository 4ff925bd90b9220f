package node

import "testing"

func TestAHubCanWithholdOnlyWhatMayBeAToken(t *testing.T) {
	t.Setenv("WHATEVER", "0123456789abcdef0123456789abcdef01234567")
	t.Setenv("HTTPS_PROXY", "http://proxy.example.com:3128")
	for name, want := range map[string]bool{"GH_TOKEN": true, "WHATEVER": true, "HTTPS_PROXY": false, "PATH": false} {
		if mayHoldToken(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}
