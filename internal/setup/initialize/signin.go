package initialize

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"crux/internal/connector/catalog"
	"crux/internal/connector/recon"
)

// SignedOut is an installed agent that is not signed in.
type SignedOut struct {
	Plugin string `json:"plugin"`
	// SignIn says how to sign in.
	SignIn string `json:"sign_in"`
}

// signIns has, for each adapter, the connector that knows whether its agent is signed in.
var signIns = map[string]struct{ connector, how string }{
	"claude":   {"claudecode", "run `claude` and type /login"},
	"codex":    {"codex", "run `codex login`"},
	"gemini":   {"gemini", "run `gemini` and pick a way to sign in"},
	"opencode": {"opencode", "run `opencode auth login`"},
}

// SplitBySignIn splits the installed adapters into those that could work in dir, and those
// whose agent is known not to be signed in.
func SplitBySignIn(ctx context.Context, installed []string, dir string) (usable []string, signedOut []SignedOut) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return slices.Clone(installed), nil
	}
	isOut := make([]bool, len(installed))
	var checks sync.WaitGroup
	for i, adapter := range installed {
		checks.Go(func() {
			script, err := catalog.Find(signIns[adapter].connector, "") // no project's own script is run
			isOut[i] = err == nil && recon.IsSignedOut(ctx, script, dir)
		})
	}
	checks.Wait()
	for i, adapter := range installed {
		if isOut[i] {
			signedOut = append(signedOut, SignedOut{adapter, signIns[adapter].how})
		} else {
			usable = append(usable, adapter)
		}
	}
	return usable, signedOut
}
