package worktree

import (
	"errors"
	"os"
	"strings"
	"testing"
)

// pem is a shell function that prints the header of a private key. The header is split, so that
// secret scanners do not flag this file.
const pem = `pem() { printf -- '-----BEGIN %s KEY-----\nAAAA\n' "OPENSSH PRIVATE"; }; `

func TestSecretsAndGeneratedFilesAreLeftOut(t *testing.T) {
	const script = pem + `
		echo K=1 | tee .env web/.env.local .env.example; pem >deploy; { echo '#!/bin/node'; pem; } >key_test.js
		mkdir -p node_modules/x web/dist web/src/build env/lib __pycache__ tools/dist
		touch node_modules/x/i.js web/dist/o.js web/src/build/s.js env/pyvenv.cfg env/lib/p.py __pycache__/m.pyc tools/dist/new.js
		printf '\177ELF\0' >app; `
	for name, ending := range map[string]string{"lying": "true", "staged": "git add -A", "committed": "git add -A; git commit -qm 'feat: all'"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "mkdir -p web tools/dist; touch web/package.json tools/package.json tools/dist/old.js; git add .; git commit -qm web")
			result := f.doTask("t", script+ending)
			f.want(f.changed("t"), ".env.example key_test.js tools/dist/new.js web/src/build/s.js")
			f.want(leftOutOf(result), ".env: a secret!, __pycache__/: a cache, app: installed or generated!, deploy: a secret!, "+
				"env/: installed or generated!, node_modules/: installed or generated!, web/.env.local: a secret!, web/dist/: installed or generated!")
			f.want(f.user("git log --all --format=%s -- .env deploy node_modules"), "")

			f.doTask("t", `printf '!/web/dist/\n!deploy\n!*.*\n' >>.gitignore`)
			f.want(f.changed("t"), ".env.example .gitignore deploy key_test.js tools/dist/new.js web/dist/o.js web/src/build/s.js")

			// The files stay in the worktree, and do not count as the next task's.
			f.want(leftOutOf(f.doTask("u", "test -e .env; touch one")), "")
			f.want(f.changed("u"), "one")
			f.want(must(f.inspectWorktree(t.Context(), "dev")).Reason, "files that were never committed: .env, web/.env.local")
		})
	}
}

func TestWhatGitIsToldToOverlookIsTakenOrNamed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "mkdir src; touch src/c; printf 'lib/\n*.log\ndist\n' >>.gitignore; git add .; git commit -qm src; git config core.ignoreStat true")
	f.work.Setup = "mkdir -p gen/lib; touch gen/lib/made"
	result := f.doTask("t", `git update-index --assume-unchanged a; echo 1 >a; git update-index --skip-worktree b src/c; echo 2 >b; rm src/c
		mkdir -p "$(git rev-parse --git-common-dir)/info" src/lib dist; echo hidden >>"$(git rev-parse --git-common-dir)/info/exclude"
		touch hidden src/lib/util.py debug.log dist/out.js`)
	f.want(f.changed("t"), "a b")
	f.want(leftOutOf(result), "hidden: git ignores it!, src/lib/: git ignores it!")
	f.want(leftOutOf(f.doTask("t", "git add -f hidden")), "src/lib/: git ignores it!")
	f.want(f.changed("t"), "a b hidden")
	f.want(leftOutOf(f.doTask("u", "test -e src/c; touch src/lib/more.py")), "src/lib/: git ignores it")
	f.want(must(f.inspectWorktree(t.Context(), "dev")).Reason, "files that were never committed: src/lib/")
}

func TestAnIgnoredFileIsNamedWhateverItsName(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `printf '%s\n' bin/ build/ '*.png' '.*' >>.gitignore; git commit -qam ignore`)
	result := f.doTask("t", `mkdir -p src/cache src/build bin tools/bin .github .idea; printf '\211PNG\0' >logo.png; printf '\177ELF' >tools/bin/app
		touch src/cache/lru.py src/build/plan.py bin/deploy .github/ci.yml .idea/state.xml`)
	f.want(strings.ReplaceAll(leftOutOf(result), ": git ignores it!", ""), ".github/, bin/, logo.png, src/build/, src/cache/")
}

func TestAToolsFolderThatIgnoresItselfIsNoWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	result := f.doTask("t", `for dir in .pytest_cache .venv notes; do mkdir -p $dir/v; echo '*' >$dir/.gitignore; touch $dir/v/file; done`)
	f.want(strings.ReplaceAll(leftOutOf(result), ": git ignores it!", ""), "notes/.gitignore, notes/v/")
}

func TestWhatTheBaseHasCanBeMoved(t *testing.T) {
	for name, move := range map[string]string{"staged": "git mv", "not staged": "mv"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, pem+`mkdir -p tests action/dist; pem >tests/key; echo K=1 >tests/ci.env; printf '\177ELF' >tool
				touch action/package.json action/dist/index.js; git add .; git commit -qm fixtures`)
			result := f.doTask("t", move+" tests spec; "+move+" tool helper; "+move+" action setup; echo L=2 | tee -a spec/ci.env >.env")
			f.want(leftOutOf(result), ".env: a secret!")
			f.land("t")
			f.want(f.user("git ls-files"), ".gitignore a b helper setup/dist/index.js setup/package.json spec/ci.env spec/key")
		})
	}
}

func TestAStashThatTheAgentPopsByMistakeGoesBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo old >b; git stash -q; echo mine >>a; touch draft; git stash -qu")
	list := f.user("git stash list")
	result := f.doTask("t", "touch one; git stash -q; git stash pop -q")
	f.want(f.changed("t")+" "+f.agent("cat a; ls"), "one a a b one")
	f.want(f.user("git stash list"), list)
	if len(result.LeftOut) != 1 || !result.LeftOut[0].ShouldTellAgent {
		t.Errorf("left out: %+v", result.LeftOut)
	}

	// The agent may apply a stash on purpose, and the user may drop their own.
	f.user("git stash drop -q 'stash@{1}'")
	f.want(leftOutOf(f.doTask("t", "git stash apply -q")), "")
	f.want(f.changed("t"), "a draft one")
}

func TestAnUnreadableFolderIsCommittedAndRemoved(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.doTask("t", "mkdir -p mod/m shut; touch mod/m/f shut/g; chmod -R a-w mod; chmod 0 shut")
	f.want(f.changed("t"), "mod/m/f shut/g")
	f.doTask("u", "touch one; mkdir -p cache/deep; touch cache/deep/x.log; chmod a-w cache/deep")
	f.want(f.changed("u"), "one")
	must(0, f.Remove(t.Context(), must(f.inspectWorktree(t.Context(), "dev"))))
}

func TestStashesAndAbandonedBranchesAreReported(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo mine >b; git stash -q")
	result := f.doTask("t", `echo 1 >a; git stash -q; git switch -q --detach; git switch -q crux/dev/t
		git switch -qc trial; touch two; git add .; git commit -qm two; git switch -q crux/dev/t; touch three`)
	f.want(leftOutOf(result), f.user("git rev-parse --short=12 stash")+": a stash!, trial: a branch that it has left!")
	f.want(leftOutOf(f.doTask("t", "git merge -q --no-edit trial; git stash pop -q")), "")
	f.want(f.changed("t"), "a three two")
}

func TestAFolderWithARepositoryOfItsOwnIsWorkToo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	result := f.doTask("t", `git init -q app; mkdir app/deep; echo 1 >app/one; touch app/cache; git -C app add one; git -C app commit -qm one; git add app
		git init -q app/deep/er; echo 2 >app/deep/er/two; git init -q empty; git clone -q `+f.top+` reference`)
	f.want(f.changed("t"), "app/deep/er/two app/one")
	f.want(leftOutOf(result), "app/cache: git ignores it!, reference/: a clone of another repository!")
	f.land("t")
	f.want(f.user("cat app/one app/deep/er/two"), "1 2")
	f.want(must(f.inspectWorktree(t.Context(), "dev")).Reason, "files that were never committed: app/cache, reference/")
}

func TestWorkInASubmoduleKeepsItsTaskFromMerging(t *testing.T) {
	t.Parallel()
	const local = "git -c protocol.file.allow=always "
	f := newFixture(t, "git clone -q . cache; "+local+"submodule -q add ./cache lib; git commit -qm lib")
	blocks := func(result CommitResult) bool { return len(result.LeftOut) == 1 && result.LeftOut[0].BlocksMerge }
	for _, script := range []string{
		"touch lib/uninitialised",
		"rm lib/*; " + local + "submodule -q update --init; echo 1 >lib/a",
		"git -C lib commit -qam mine",
		"git add lib",
	} {
		if result := f.doTask("t", script); !blocks(result) {
			t.Fatalf("after %s: %+v", script, result)
		}
	}
	f.want(leftOutOf(f.doTask("u", "touch one")), "")
	f.want(f.changed("u"), "one")
	f.want(must(f.inspectWorktree(t.Context(), "dev")).Reason, "files that were never committed: lib/")
	if !blocks(f.doTask("t", "true")) {
		t.Fatal("another task has freed it")
	}
	f.want(leftOutOf(f.doTask("t", "git -C lib push -q origin HEAD:refs/heads/mine")), "")
	f.want(f.changed("t"), "lib")

	f.want(leftOutOf(f.doTask("v", "git -C lib checkout -q HEAD^; mkdir lib/__pycache__; touch lib/__pycache__/a.pyc lib/a.o")), "")
	f.want(leftOutOf(f.doTask("v", "git -C lib checkout -q origin/mine")), "lib/: "+string(excludedUnstaged)+"!")

	// A gate finds nothing that an earlier one has left in it.
	f.work.Setup = local + "submodule -q update --init"
	f.setGate("test -s lib/a && test ! -e lib/left && touch lib/left")
	f.land("u")
	f.land("t")
	f.want(f.user("git config submodule.lib.active"), "true")
}

func TestAFileThatAnAttributeCameToCoverIsNoChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `printf 'a\r\nb\r\n' >run.bat; printf 'a\r\nb\n' >mixed.bat; git add .; git commit -qm bat
		echo '*.bat text eol=crlf' >.gitattributes; git add .gitattributes; git commit -qm eol; git config core.safecrlf true`)
	f.setGate("touch *.bat")
	f.doTask("t", "touch one *.bat")
	f.doTask("u", `printf 'c\r\n' >>run.bat`)
	f.want(f.changed("t")+" "+f.changed("u"), "one run.bat")
	f.land("t")
	f.user("touch -t 202001010000 run.bat")
	f.land("u")
	f.want(f.user("cat run.bat"), "a b c")
}

func TestWhatGitRefusesInOneTaskFailsNoOther(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `mkdir sub; touch sub/c; echo '*.bad filter=broken' >.gitattributes; git add .; git commit -qm filter
		git config filter.broken.clean false; git config filter.broken.required true`)
	dir := must(f.EnsureWorktree(t.Context(), "dev", "sub", f.work))
	folder := must(os.Stat(dir))
	f.begin("t", false)
	f.agent("echo 1 >sub/one; echo 2 >it.bad")
	_, err := f.CommitWork(t.Context(), f.task("t"), true, f.work)
	if _, ok := errors.AsType[RefusedError](err); !ok {
		t.Fatalf("got %v", err)
	}
	f.begin("t", false)
	f.want(f.agent("cat it.bad"), "2")

	begun := must(f.Begin(t.Context(), f.task("u"), ResetBranch, f.work))
	if len(begun.MovedFiles) != 1 || begun.MovedFiles[0].Branch != "crux/dev/t" || !os.SameFile(folder, must(os.Stat(dir))) {
		t.Fatalf("got %+v, or the agent has lost its folder", begun)
	}
	f.want(f.sh(begun.MovedFiles[0].Dir, "cat sub/one it.bad"), "1 2")
	f.doTask("u", "touch two; echo garbage >$(git rev-parse --git-dir)/scribble")
	f.want(f.changed("u"), "two")
	f.agent("echo garbage >$(git rev-parse --git-dir)/index")
	f.doTask("v", "touch three")
	f.want(f.changed("v"), "three")
}

func TestAnUnlockedGitCryptRepository(t *testing.T) {
	t.Parallel()
	requireProgram(t, "git-crypt")
	f := newFixture(t, `git-crypt init; echo 'vault filter=git-crypt diff=git-crypt' >.gitattributes; echo open >vault; git add .; git commit -qm vault`)
	f.setGate("grep -q sesame vault")
	f.doTask("t", "grep -qx open vault; echo sesame >>vault")
	f.user("touch other; git add .; git commit -qm other")
	f.land("t")
	f.want(f.user("cat vault"), "open sesame")
	f.doTask("u", "echo '>>>>>>> Stashed changes' >>vault")
	f.want(strings.Join(f.describe("u").Conflicts, " "), "vault")
	if blob := f.user("git cat-file blob main:vault"); !strings.Contains(blob, "GITCRYPT") {
		t.Errorf("the base holds %q", blob)
	}
}
