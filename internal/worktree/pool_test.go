package worktree

import (
	"os"
	"testing"
)

func TestAGateSeesTheCommitAndNothingElse(t *testing.T) {
	t.Parallel()
	f := start(t, `printf 'dist\nnode_modules\n' >>.gitignore; mkdir test; touch test/c package.json; git add .; git commit -qm test
		git sparse-checkout set --no-cone /a /b; mkdir node_modules; touch node_modules/users`)
	f.work.Setup = `mkdir -p node_modules; echo run >>node_modules/runs; for name in $(cat package.json); do touch node_modules/$name; done`
	f.gate(`echo $CRUX_TASK $(ls . node_modules test) $(cat a node_modules/runs)
		mkdir -p dist/deep; touch dist/deep/stale; chmod 555 dist/deep; git update-index --assume-unchanged a; echo changed >a; git switch -qc gate-$$; false`)
	sees := func(id, script string) string {
		f.do(id, script)
		return f.check(id).Failure.Output
	}
	const files, ending = " .: a b node_modules package.json test node_modules: ", "\n(exit status 1)"
	f.want(sees("t", "test -e test/c; mkdir dist; touch dist/agents; echo left-pad >package.json"), "t"+files+"left-pad runs test: c a run"+ending)
	f.want(sees("t", "echo 2 >b"), "t"+files+"left-pad runs test: c a run run"+ending)
	f.want(sees("u", "echo 3 >b"), "u"+files+"runs test: c a run"+ending)
	f.want(must(f.CheckBase(t.Context(), "", f.work)).Output, files[1:]+"runs test: c a run"+ending)
	openUp(f.place(poolTree + "1"))
	f.want(f.user("ls; git sparse-checkout list"), "a b node_modules /a /b")
}

func TestAGateUsesNoneOfTheUsersPackages(t *testing.T) {
	f := start(t, "")
	t.Setenv("VIRTUAL_ENV", f.top+"/.venv")
	t.Setenv("PYTHONPATH", f.top+":/opt/lib")
	t.Setenv("PATH", f.top+"/.venv/bin:"+f.top+"/node_modules/.bin:"+f.top+"/tools:"+os.Getenv("PATH"))
	f.gate(`echo $VIRTUAL_ENV $PYTHONPATH $(echo $PATH | cut -d: -f1-3) | sed "s|$PWD|pool|g"; false`)
	f.want(must(f.Gate(t.Context(), f.task("t"), "main", f.work)).Output, "pool/.venv pool:/opt/lib pool/.venv/bin:pool/node_modules/.bin:"+f.top+"/tools\n(exit status 1)")
}
