package worktree

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestChangesThatFailTogetherDoNotLand(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.gate("test ! -e report && touch report && echo run >>cache && ! { test -e one && test -e two; }")
	one, two := f.do("one", "touch one"), f.do("two", "touch two")
	early := f.rehearse(two).Commit
	f.land("one", one)
	if err := f.Land(t.Context(), "main", early, "crux/dev/two", two); !errors.Is(err, ErrMoved) {
		t.Errorf("got %v from a base that has moved", err)
	}
	if result := f.rehearse(two); result.Failure == nil || result.Commit != "" {
		t.Errorf("got %+v", result)
	}
	f.land("one", one)
	f.want(f.user("git log --format=%s; cat "+f.place("_merge")+"/cache"), "Merge it first run run run")
}

func TestAConflictGoesBackAsMarkers(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	head := f.do("t", "echo theirs >a")
	f.user("echo ours >a; git commit -qam ours")
	f.want(strings.Join(f.rehearse(head).Conflicts, " "), "a")
	f.work.Setup = "! grep '<<<' a"
	f.want(f.begin("t", true), "a")
	f.want(f.begin("t", true), "a")
	sealed := f.seal("t")
	f.want(strings.Join(sealed.Conflicts, " "), "a")
	f.want(strings.Join(f.rehearse(sealed.Head).Conflicts, " "), "a")
	f.agent("echo both >a")
	f.land("t", f.seal("t").Head)
	f.want(f.user("cat a; git log --format=%s"), "both Merge it ours first")
}

func TestLandTouchesNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	head := f.do("t", "echo new >a; mkdir dir; touch dir/new cache; git add -f cache")
	commit := f.rehearse(head).Commit
	for script, words := range map[string]string{
		"echo mine >a":                    "in the way: a;",
		"rm a":                            "in the way: a;",
		"echo mine >dir":                  "in the way: dir;",
		"echo mine >cache":                "in the way: cache;",
		"mkdir cache; echo mine >cache/x": "cache",
		"git bisect start":                "bisect is in progress",
		"GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD": "rebase is in progress",
	} {
		f.user(script)
		const look = "git status --porcelain --ignored; grep -rs mine a dir cache || :"
		before := f.user(look)
		err := f.Land(t.Context(), "main", commit, "crux/dev/t", head)
		if way := new(*InTheWay); !errors.As(err, way) {
			t.Fatalf("%s: got %v", script, err)
		}
		f.refused(err, words)
		f.want(f.user(look), before)
		f.user("git rebase --abort || git bisect reset; rm -rf dir cache; git reset -q --hard")
	}
	f.user("echo staged >b; git add b; echo mine >b")
	f.land("t", head)
	f.want(f.user("cat a b; git show :b"), "new mine staged")

	f.user("git checkout -qb other")
	f.land("u", f.do("u", "echo 1 >one"))
	f.want(f.user("test ! -e one; git show main:one"), "1")
}

func TestLeftovers(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.land("moved", f.do("moved", "touch one"))
	f.agent("touch later")
	f.do("open", "touch two")
	f.land("held", f.do("held", "touch three"))
	f.land("done", f.do("done", "touch four"))
	f.user("git checkout -q crux/dev/held")
	use := Use{Running: true, Agents: []string{"dev"}, Branches: map[string]string{"crux/dev/open": "open"}}
	var kept []string
	for _, left := range must(f.Leftovers(t.Context(), func() (Use, error) { return use, nil })) {
		if left.InUse || left.Unsaved {
			kept = append(kept, fmt.Sprint(strings.TrimPrefix(left.Name, f.top+"-crux"), ":", left.InUse))
		} else {
			must(0, f.Remove(t.Context(), left))
		}
	}
	f.want(strings.Join(kept, " "), "/dev:true crux/dev/held:true crux/dev/moved:false crux/dev/open:true")
	f.want(f.agent("git status --porcelain; ls .. four"), "four ..: dev")
	f.begin("next", false)
	f.want(f.user("git for-each-ref --format='%(refname:lstrip=4)' refs/heads/crux"), "held moved next open")
}
