package gemini

import (
	"path/filepath"
	"testing"
)

func TestCommitsCarryTheUsersIdentity(t *testing.T) {
	s := newTestEnv(t)
	s.write(filepath.Join(s.home, ".gitconfig"), "[user]\nname = \"Pat \\\"P\\\" O'Neil\"\nemail = home@example.com\n[core]\nexcludesFile = ~/ignored\n")
	s.write(filepath.Join(s.home, "ignored"), "secret\n")
	s.shell(`git init -q 'main [1]' && cd 'main [1]' && git config user.email work@example.com && git commit --allow-empty -m start && git worktree add ../linked`, "")
	s.cfg.Workdir = filepath.Join(s.cfg.Workdir, "linked")

	env := []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"} // as in Gemini CLI's shell
	for name, value := range s.launch().Env {
		env = append(env, name+"="+value)
	}
	got := s.shell(`touch public secret && git add '[ps]*' && git commit -qm work && git show --name-only --format='%an %ae'`, "", env...)
	if want := "Pat \"P\" O'Neil work@example.com\n\npublic\n"; got != want {
		t.Errorf("committed %q; want %q", got, want)
	}
	if got := s.shell(`git init -q other && cd other && git config user.name Test && git config user.name`, "", env...); got != "Test\n" {
		t.Errorf("another repository's own author became %q", got)
	}
}
