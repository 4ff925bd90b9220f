package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"crux/internal/task/worktree/git"
	"crux/pkg/types"
)

// Signing is how the user's git signs the commits of merges.
type Signing struct {
	IsOn bool
	// IsPassphraseCached is true if gpg-agent holds a passphrase, which it forgets after a while.
	IsPassphraseCached bool
}

// cachedKey matches gpg-agent's line for a key that has a passphrase, and has it in the cache.
var cachedKey = regexp.MustCompile(`(?m)^S KEYINFO \S+ \S+ \S+ \S+ 1 P `)

// TrySigning signs a commit as a merge into base would, but lets nothing ask for a passphrase. No ref gets the
// commit. The error is a SignError if that fails.
func (r *Repo) TrySigning(ctx context.Context, base string) (Signing, error) {
	sign, err := r.git.Query(ctx, "config", "--type=bool", "commit.gpgSign")
	if err != nil || sign != "true" {
		return Signing{}, err
	}
	signing := Signing{IsOn: true}
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return signing, err
	}
	scratch, remove, err := r.scratchDir()
	if err != nil {
		return signing, err
	}
	defer remove()
	g := r.git.WithInput("crux doctor\n")
	g.Mark = "" // gpg may start the user's gpg-agent, which crux must not kill
	g.Env = []string{"SSH_ASKPASS_REQUIRE=never"}
	gpg := r.findGnuPG(ctx)
	if gpg != "" {
		wrapper := filepath.Join(scratch, "gpg")
		script := fmt.Sprintf("#!/bin/sh\nexec %s --pinentry-mode error \"$@\"\n", types.ShellWord(gpg))
		if err := os.WriteFile(wrapper, []byte(script), 0o700); err != nil {
			return signing, err
		}
		g.Options = append([]string{"-c", "gpg.openpgp.program=" + wrapper}, g.Options...)
	}
	timeoutCtx, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	err = g.Run(timeoutCtx, "commit-tree", "-S", "-p", tip, tip+"^{tree}")
	if timeoutCtx.Err() != nil {
		err = fmt.Errorf("the signing program gave no answer within %s", signTimeout)
	}
	if err != nil {
		return signing, cmp.Or(ctx.Err(), error(SignError{err.Error()}))
	}
	if gpg != "" {
		keys, _ := git.Command(timeoutCtx, r.git.Dir, "", "gpg-connect-agent", "--no-autostart", "keyinfo --list", "/bye").Output()
		signing.IsPassphraseCached = cachedKey.Match(keys)
	}
	return signing, nil
}

// findGnuPG returns the program with which git signs, if that is GnuPG, and else "".
func (r *Repo) findGnuPG(ctx context.Context) string {
	setting := func(key string) string {
		value, _ := r.git.Query(ctx, "config", "--type=path", key) // signing meets the same error
		return value
	}
	program := cmp.Or(setting("gpg.openpgp.program"), setting("gpg.program"), "gpg")
	name := filepath.Base(program)
	if cmp.Or(setting("gpg.format"), "openpgp") != "openpgp" || name != "gpg" && name != "gpg2" {
		return ""
	}
	return program
}
