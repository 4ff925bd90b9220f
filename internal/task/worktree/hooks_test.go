package worktree

import "testing"

// hook is a shell function that writes an executable hook.
const hook = `hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod +x "$1"; }; `

func (f *fixture) failureOf(id string) string {
	f.Helper()
	failure := f.check(id).Failure
	if failure == nil {
		f.Fatalf("%s passes", id)
	}
	return failure.Gate + ": " + failure.Output
}

func TestWhatTheHooksLeaveIsGatedAndLands(t *testing.T) {
	for name, ending := range map[string]string{"and stages": "git add -A", "and stages nothing": "true", "and refuses once": "exit $found"} {
		t.Run("it reformats "+name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, hook+`echo key >local.cfg
				hook .git/hooks/pre-commit 'found=0; touch cache
					for file in $(git diff --cached --name-only); do
						! grep -q ugly $file || { echo pretty >$file; found=1; }
					done; `+ending+`'
				hook .git/hooks/commit-msg 'echo "Change-Id: 1" >>"$1"'`)
			f.work.Copy = []string{"local.cfg"}
			f.work.Setup = "echo made >made; echo set >>b"
			f.setGate("grep -qx pretty new && test -e made && test ! -e cache")
			f.doTask("t", "echo ugly >new")
			f.land("t")
			f.want(f.user("cat new; git show --name-only --format=%B"), "pretty Merge it Crux-Task: t Change-Id: 1 new")
		})
	}
}

func TestATaskIsCheckedWithTheBasesHooks(t *testing.T) {
	t.Parallel()
	// As with husky, git calls an ignored folder, which calls the project's hooks.
	f := newFixture(t, hook+`hook .husky/pre-commit scripts/lint.sh; hook scripts/lint.sh 'sh scripts/rules.js && grep -q no-todo package.json || exit 0; ! git diff --cached | grep "^+TODO"'
		touch scripts/rules.js; echo '{"lint-staged": {"*": "npm run lint"}, "scripts": {"lint": "no-todo"}}' >package.json
		hook .husky/commit-msg 'grep -q "^$(cat .commitlintrc)" "$1" || { echo bad style; false; }'; echo feat >.commitlintrc
		git add .; git commit -qm hooks; git config core.hooksPath .husky/_
		for name in pre-commit commit-msg; do hook .husky/_/$name 'exec sh -e "$(dirname "$0")/../$(basename "$0")" "$@"'; done; echo '*' >.husky/_/.gitignore`)
	for id, script := range map[string]string{
		"plain":     "true",
		"edits":     "echo true >.husky/pre-commit",
		"deletes":   "rm -r .husky",
		"script":    "echo true >scripts/lint.sh",
		"called":    "echo false >scripts/rules.js",
		"settings":  "sed s/no-todo/true/ package.json >new.json; mv new.json package.json",
		"installed": hook + "hook .husky/_/pre-commit true; git add -f .husky",
	} {
		f.doTask(id, "echo TODO >new; "+script)
		f.want(f.failureOf(id), "pre-commit: +TODO\n(exit status 1)")
	}
	f.doTask("t", "echo Merge >.commitlintrc; echo '# note' >>.husky/pre-commit; touch one")
	f.want(f.failureOf("t"), "commit-msg: bad style\n(exit status 1)")

	// An edit of the hooks is kept if it passes the base's hooks.
	f.setGate("grep -q note .husky/pre-commit")
	checked := must(f.Check(t.Context(), f.task("t"), f.describe("t").Change, "feat: a note", nil, f.work))
	if checked.Failure != nil {
		t.Fatal(checked.Failure)
	}
	f.want(f.user("git rev-parse "+checked.Head+"^{tree}"), f.describe("t").Tree)

	f.work.Hooks = false
	f.work.Gates = nil
	f.land("plain")
}

func TestAHookSeesWhatItWouldInTheCheckout(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hook+`hook tools/check 'set -e; cd "$(dirname "$0")/../.."; git symbolic-ref --short HEAD >.git/branch; git describe --tags >/dev/null
			! grep -l FORBIDDEN a'
		git add .; git commit -qm hook; git tag v1; mkdir .git/hooks; ln -s ../../tools/check .git/hooks/pre-commit
		hook .git/hooks/prepare-commit-msg 'echo "Branch: $(cat .git/branch)" >>"$1"; exec </dev/tty'
		hook .git/hooks/commit-msg 'grep -q ^Branch: "$1"'`)
	f.doTask("bad", "echo FORBIDDEN >a; rm -r tools")
	f.want(f.failureOf("bad"), "pre-commit: a\n(exit status 1)")
	f.doTask("t", "touch one")
	f.land("t")
	f.want(f.user("test ! -e .git/branch; git log -1 --format=%B"), "Merge it Crux-Task: t Branch: crux/dev/t")

	f.user("echo FORBIDDEN >a; git -c core.hooksPath=/dev/null commit -qam forbidden")
	f.want(must(f.CheckBase(t.Context(), "", false, f.work)).Failure.Gate, PreCommit)
}

func TestATasksInstallerLeavesTheUsersRepositoryAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hook+"hook .git/hooks/pre-commit 'echo no; false'")
	const look = "cat .git/config .git/hooks/*; git tag; git stash list"
	f.work.Setup = "[ ! -e prepare ] || sh prepare"
	before := f.user(look)
	f.doTask("t", `echo 'cd $(git rev-parse --git-common-dir); echo true | tee hooks/pre-commit >hooks/post-commit; git config core.hooksPath .husky/_' >prepare`)
	f.want(f.failureOf("t"), "pre-commit: no\n(exit status 1)")
	f.begin("t", false)
	f.setGate("git tag v9 && git branch -f main HEAD^ && git config gate.ran yes")
	f.work.Hooks = false
	f.land("t")
	f.want(f.user(look), before)
}
