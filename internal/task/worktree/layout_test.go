package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/project"
)

// layoutFixture is a folder with the repository work/shop, and whatever a script puts around it.
type layoutFixture struct {
	*fixture
	dir string
}

const newShop = `mkdir -p work/shop/.crux; cd work/shop; git init -q -b main --template=
	touch .crux/config.yaml; echo a >a; echo cache >.gitignore; git add .; git commit -qm first
`

func newLayoutFixture(t *testing.T, script string) layoutFixture {
	t.Parallel()
	s := layoutFixture{&fixture{T: t, work: config.Work{Base: "main"}}, must(filepath.EvalSymlinks(t.TempDir()))}
	s.run(newShop + script)
	return s
}

func (s layoutFixture) run(script string) string { s.Helper(); return s.sh(s.dir, script) }

// up relocates the project in folder as a starting supervisor does. It returns dev's workdir,
// relative to the fixture's folder.
func (s layoutFixture) up(folder string) string {
	s.Helper()
	s.top = filepath.Join(s.dir, folder)
	s.Repo = must(Open(s.Context(), project.Project(s.top)))
	if warnings := must(s.Relocate(s.Context(), s.work)); len(warnings) > 0 {
		s.Fatal(warnings)
	}
	return s.provide("dev")
}

func (s layoutFixture) provide(agent string) string {
	s.workdir = must(s.EnsureWorktree(s.Context(), agent, s.top, s.work))
	return strings.TrimPrefix(s.workdir, s.dir+"/")
}

func (s layoutFixture) clean() {
	for _, left := range must(s.Leftovers(s.Context(), func() (TeamActivity, error) { return TeamActivity{}, nil })) {
		must(0, s.Remove(s.Context(), left))
	}
	must(0, s.RemoveEmptyRoots(s.Context()))
}

func TestTheCheckoutsSiblingsAreReachedFromAWorktree(t *testing.T) {
	s := newLayoutFixture(t, `mkdir node_modules ../lib ../node_modules ../other; echo lib >../lib/x
		echo key >.env; echo mine >CLAUDE.local.md; git clone -q . ../other`)
	s.up("work/other")
	s.want(s.up("work/shop"), "work/shop-crux/dev")
	s.want(s.agent("cat ../lib/x; LC_ALL=C ls -A ..; find -L ../.. -name loop"), "lib .crux-project .gemini CLAUDE.local.md dev lib other")
	s.want(s.agent("cat ../.gemini/.env ../CLAUDE.local.md"), "key mine")
	s.want(must(config.Find(s.workdir)), s.top+"/.crux/config.yaml")
	s.want(s.user("git status --porcelain"), "?? .env ?? CLAUDE.local.md")

	s.run("mkdir work/late; echo late >work/late/x")
	s.want(s.provide("lib"), "work/shop-crux/lib_")
	s.want(s.agent("cat ../lib/x ../late/x"), "lib late")

	// A new sibling has the name of a worktree. Then a manifest refers to a folder two levels up.
	s.run("echo draft >work/shop-crux/dev/draft; mkdir work/dev far; echo dev >work/dev/x; echo far >far/x")
	s.want(s.up("work/shop"), "work/shop-crux/dev_")
	s.user("echo 'replace far => ../../far' >go.mod; git add go.mod; git commit -qm far")
	s.want(s.up("work/shop"), "work/shop-crux/work/dev_")
	s.want(s.agent("cat draft ../dev/x ../../far/x ../../work/lib/x; ls ../..; find -L ../../../.. -name loop"), "draft dev far lib far work")
	s.want(must(config.Find(s.workdir)), s.top+"/.crux/config.yaml")

	s.clean()
	s.want(s.run("ls work; cat work/lib/x far/x"), "dev late lib node_modules other other-crux shop lib far")
}

func TestARootIsOneProjectsAlone(t *testing.T) {
	s := newLayoutFixture(t, `mkdir -p ../shop-crux x/app/.crux y/app/.crux; echo mine >../shop-crux/dev
		touch x/app/.crux/config.yaml y/app/.crux/config.yaml; git add .; git commit -qm apps`)
	s.want(s.up("work/shop"), "work/shop-crux-2/dev")
	s.want(s.run("ls -A work/shop-crux; rm -r work/shop-crux"), "dev")
	s.want(s.up("work/shop"), "work/shop-crux-2/dev")

	s.want(s.up("work/shop/x/app"), "work/app-crux/dev/x/app")
	s.want(s.up("work/shop/y/app"), "work/app-crux-2/dev/y/app")
	s.want(must(config.Find(s.workdir)), s.top+"/.crux/config.yaml")
	s.user("git worktree add -q --detach " + s.dir + "/work/app-crux-2/mine; mkdir " + s.dir + "/work/app-crux-2/notes")
	s.clean()
	s.want(s.run("ls -A work/app-crux-2; ls work/app-crux"), "mine notes dev")

	// As `git clean -x` does.
	s.run("echo draft >work/app-crux/dev/draft; rm -r work/shop/.git/crux-state*")
	s.want(s.up("work/shop/x/app"), "work/app-crux/dev/x/app")
	s.want(s.agent("cat ../../draft"), "draft")
}

func TestARootInTheHome(t *testing.T) {
	s := newLayoutFixture(t, "git worktree add -q --detach .inner; mkdir lib node_modules; echo lib >lib/x")
	s.want(s.up("work/shop/.inner"), must(filepath.EvalSymlinks(os.Getenv("HOME")))+"/crux-worktrees/inner-crux/dev")
	s.want(s.agent("cat ../lib/x; ls .."), "lib a dev lib")
	s.clean()
	s.want(s.run("test ! -e ~/crux-worktrees/inner-crux; cat work/shop/lib/x"), "lib")
}

func TestABareRepositorysWorktrees(t *testing.T) {
	s := newLayoutFixture(t, `cd ../..; git clone -q --bare work/shop one/.bare; echo 'gitdir: .bare' >one/.git
		git clone -q --bare work/shop two/repo.git; git clone -q --bare work/shop none/repo.git
		git -C one worktree add -q main; git -C two/repo.git worktree add -q ../main`)
	for _, name := range []string{"one", "two"} {
		s.want(s.up(name+"/main"), name+"/main-crux/dev")
		_, err := Open(t.Context(), project.Project(filepath.Join(s.dir, name)))
		s.wantError(err, "is bare")
		_, fix, _ := strings.Cut(err.Error(), "; ")
		s.want(fix, "move .crux into one of its worktrees, and run crux there: "+s.top)
	}
	_, err := Open(t.Context(), project.Project(s.dir+"/none"))
	s.wantError(err, "git worktree add")
}
