package worktree

import (
	"os"
	"testing"

	"crux/internal/fileutil"
)

func TestAGateSeesTheCommitAndNothingElse(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `printf 'dist\nnode_modules\n' >>.gitignore; mkdir test; touch test/c package.json; git add .; git commit -qm test
		git sparse-checkout set --no-cone /a /b; mkdir node_modules; touch node_modules/users`)
	f.work.Setup = `mkdir -p node_modules; echo run >>node_modules/runs; for name in $(cat package.json); do touch node_modules/$name; done`
	f.setGate(`echo $CRUX_TASK $(ls . node_modules test) $(cat a node_modules/runs)
		mkdir -p dist/deep; touch dist/deep/stale; chmod 555 dist/deep; git update-index --assume-unchanged a; echo changed >a; git switch -qc gate-$$; false`)
	sees := func(id, script string) string {
		f.doTask(id, script)
		return f.check(id).Failure.Output
	}
	const listing, ending = " .: a b node_modules package.json test node_modules: ", "\n(exit status 1)"
	f.want(sees("t", "test -e test/c; mkdir dist; touch dist/agents; echo left-pad >package.json"), "t"+listing+"left-pad runs test: c a run"+ending)
	f.want(sees("t", "echo 2 >b"), "t"+listing+"left-pad runs test: c a run run"+ending)
	f.want(sees("u", "echo 3 >b"), "u"+listing+"runs test: c a run"+ending)
	f.want(must(f.CheckBase(t.Context(), "", false, f.work)).Failure.Output, listing[1:]+"runs test: c a run"+ending)
	fileutil.MakeTreeWritable(f.dirOf(poolPrefix + "1"))
	f.want(f.user("ls; git sparse-checkout list"), "a b node_modules /a /b")
}

func TestAGateUsesNoneOfTheUsersPackages(t *testing.T) {
	f := newFixture(t, "")
	t.Setenv("VIRTUAL_ENV", f.top+"/.venv")
	t.Setenv("PYTHONPATH", f.top+":/opt/lib")
	t.Setenv("PATH", f.top+"/.venv/bin:"+f.top+"/node_modules/.bin:"+f.top+"/tools:"+os.Getenv("PATH"))
	f.setGate(`echo $VIRTUAL_ENV $PYTHONPATH $(echo $PATH | cut -d: -f1-3) | sed "s|$PWD|pool|g"; false`)
	f.want(must(f.RunGates(t.Context(), f.task("t"), "main", f.work)).Failure.Output, "pool/.venv pool:/opt/lib pool/.venv/bin:pool/node_modules/.bin:"+f.top+"/tools\n(exit status 1)")
}

func TestAGateSeesTheCheckoutsRefsAndSettings(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `git clone -q . cache; git remote add origin "$PWD/cache"; git fetch -q; git remote set-head origin main
		git config -f .git/work user.email pat@work.example; git config "includeIf.gitdir:$PWD/.path" work
		git config extensions.worktreeConfig true; git config --worktree team.name shop`)
	f.setGate("echo $(git rev-parse --abbrev-ref origin/HEAD; git config user.email; git config team.name); false")
	f.want(must(f.RunGates(t.Context(), f.task("t"), f.user("git rev-parse main"), f.work)).Failure.Output, "origin/main pat@work.example shop\n(exit status 1)")
}

func TestTheUsersCleanUpSparesACommitUnderTest(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.setGate(`git -C "$CRUX_ROOT" gc -q --prune=now && git show -s HEAD`)
	f.doTask("t", "touch one")
	f.user("touch other; git add .; git commit -qm other")
	candidate := must(f.MakeCandidate(t.Context(), f.task("t"), f.check("t").Change, "", f.work))
	if failure := must(f.RunGates(t.Context(), f.task("t"), candidate.Commit, f.work)).Failure; failure != nil {
		t.Fatal(failure.Output)
	}
	f.land("t")
}

func TestASetUpFollowsASubmoduleToItsNewAddress(t *testing.T) {
	t.Parallel()
	const local = "git -c protocol.file.allow=always "
	f := newFixture(t, `mkdir cache; git clone -q . cache/lib; git clone -q . cache/fork; git -C cache/fork commit -q --allow-empty -m fork
		`+local+"submodule -q add ./cache/lib lib; git commit -qm lib")
	f.work.Setup = local + "submodule -q update --init"
	f.setGate("test -s lib/a")
	f.doTask("t", "touch one")
	f.land("t")
	f.user("git submodule -q set-url lib $PWD/cache/fork; git -C lib pull -q; git commit -qam fork")
	f.doTask("u", "touch two")
	f.land("u")
}
