package worktree

import (
	"errors"
	"os"
	"testing"
)

func TestABaseThatIsGoneSaysWhatBecameOfIt(t *testing.T) {
	t.Parallel()
	const earlier = "git branch wip; GIT_COMMITTER_DATE='2020-01-01T00:00:00' git branch -m wip shipped; git branch wip"
	for _, c := range []struct{ name, before, base, then, want string }{
		{"renamed", "", "main", "git branch -m main trunk; git tag trunk", "trunk"},
		{"renamed twice", "", "main", "git branch -m main next; git commit -qm more --allow-empty; git branch -m next main/line", "main/line"},
		{"renamed and copied", "", "main", "git branch -m main trunk; git branch -c trunk backup; git branch -c trunk way", "trunk"},
		{"deleted", "", "main", "git checkout -qb other; git branch -D main", ""},
		{"another was renamed", "git branch main2", "main", "git branch -m main2 trunk; git checkout -q trunk; git branch -D main", ""},
		{"deleted, with an earlier one renamed", earlier, "wip", "git branch -D wip", ""},
		{"renamed, as was an earlier one", earlier, "wip", "git branch -m wip trunk", "trunk"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, c.before)
			if err := os.MkdirAll(f.project.State(), 0o700); err != nil {
				t.Fatal(err)
			}
			must(f.Base(t.Context(), c.base))
			f.user(c.then)
			_, err := f.Base(t.Context(), c.base)
			gone, ok := errors.AsType[*MissingBaseError](err)
			if !ok || *gone != (MissingBaseError{Base: c.base, RenamedTo: c.want}) {
				t.Fatalf("got %#v, want a rename to %q", err, c.want)
			}
			f.wantError(err, "git branch")
		})
	}
}
