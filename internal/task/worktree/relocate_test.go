package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"crux/internal/config"
	"crux/internal/proc"
	"crux/internal/project"
)

// legacyWorktrees creates worktrees inside the checkout, as earlier releases did.
const legacyWorktrees = `git init -q ../sub; git -C ../sub commit -q --allow-empty -m sub
	git -c protocol.file.allow=always submodule -q add "$PWD/../sub" lib; git commit -qm lib
	mkdir .crux/worktrees; cd .crux/worktrees; echo '*' >.gitignore
	git worktree add -q --detach _merge; git worktree add -q -b crux/dev/t dev; mkdir _dev-1; echo aside >_dev-1/x
	cd dev; echo '{"Branch":"crux/dev/t","Workdir":"."}' >"$(git rev-parse --git-dir)/crux.json"
	git -c protocol.file.allow=always submodule -q update --init; git -C lib commit -q --allow-empty -m mine
	echo staged >a; git add a; echo changed >a; echo new >new
	mkdir cache; ln -s /bin/sh cache/python; ln -s "$PWD/new" cache/link
	printf '#!%s/cache/python\ncat %s/new\n' "$PWD" "$PWD" >cache/pip; chmod +x cache/pip`

// wantWorkIntact checks that the work created by legacyWorktrees is still there.
func (s layoutFixture) wantWorkIntact() {
	s.Helper()
	s.want(s.agent(`git status --porcelain; git show :a; cat a cache/link; cache/pip; git -C lib log -1 --format=%s
		test "$(git -C lib rev-parse --show-toplevel)" = "$PWD/lib"; git branch --show-current`),
		"MM a M lib ?? new staged changed new new mine crux/dev/t")
	s.want(s.user("git worktree list --porcelain | grep -e '^worktree' -e ^locked -e ^prunable"), "worktree "+s.top+" worktree "+s.workdir)
}

func TestReleasedWorktreesMoveWhole(t *testing.T) {
	s := newLayoutFixture(t, legacyWorktrees)
	agent := exec.CommandContext(t.Context(), "sleep", "600")
	agent.Env = []string{proc.MarkVariable + "=" + project.Project(s.dir+"/work/shop").MarkPrefix() + "dev"}
	must(0, agent.Start())
	s.want(s.up("work/shop"), "work/shop/.crux/worktrees/dev")
	s.want(s.provide("next"), "work/shop-crux/next")
	s.want(s.dirOf(poolPrefix+"1"), s.dir+"/work/shop-crux/"+poolPrefix+"1")
	must(0, agent.Process.Kill())
	s.wantError(agent.Wait(), "killed")
	s.user("git worktree remove ../shop-crux/next")

	s.want(s.up("work/shop"), "work/shop-crux/dev")
	s.wantWorkIntact()
	s.want(s.user("ls .crux; cat ../shop-crux/_dev-1/x"), "config.yaml aside")

	// On Linux, this is another file system.
	other, err := os.MkdirTemp("/dev/shm", "crux")
	if err != nil {
		other = t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(other) })
	s.work.Root = must(filepath.EvalSymlinks(other))
	s.want(s.up("work/shop"), s.work.Root+"/dev")
	s.want(s.run("ls work"), "shop sub")

	s.work.Root = s.dir + "/work"
	s.want(s.up("work/shop"), "work/shop-crux/dev")
	s.wantWorkIntact()
}

func TestAKillInAMoveLosesNothing(t *testing.T) {
	for name, left := range map[string]string{
		"renamed":     `mv $old $new; git worktree prune`,
		"half copied": `mkdir $new~incomplete; cp $old/a $new~incomplete`,
		"copied":      `cp -RPp $old $new`,
		"half gone":   `cp -RPp $old $new; mv $old $old~superseded; rm $old~superseded/a`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newLayoutFixture(t, legacyWorktrees)
			r := must(Open(t.Context(), project.Project(s.dir+"/work/shop")))
			must(0, r.prepareRoot())
			must(0, r.lockForMove(r.dirOf("dev")))
			s.run("cd work/shop; old=.crux/worktrees/dev new=../shop-crux/dev\n" + left)
			s.want(s.up("work/shop"), "work/shop-crux/dev")
			s.wantWorkIntact()
			s.want(s.user("ls .crux; ls ../shop-crux | sed -n /~/p"), "config.yaml")
		})
	}
}

func TestAMovedOrCopiedProjectKeepsItsWork(t *testing.T) {
	s := newLayoutFixture(t, legacyWorktrees)
	s.up("work/shop")
	s.run("mv work/shop work/store")
	_, err := config.Find(s.workdir)
	s.wantError(err, "if the project has moved")
	s.want(s.up("work/store"), "work/store-crux/dev")
	s.wantWorkIntact()

	s.run("mv work code")
	s.want(s.up("code/store"), "code/store-crux/dev")
	s.wantWorkIntact()

	s.run("cp -RPp code backup; cp -RPp code/store code/copy")
	for _, folder := range []string{"backup/store", "code/copy"} {
		s.want(s.up(folder), folder+"-crux/dev")
		s.wantWorkIntact()
		s.clean()
	}
	s.want(s.up("code/store"), "code/store-crux/dev")
	s.wantWorkIntact()

	// Another project comes to the path before the moved one has started.
	s.run("mv code/store code/old; git clone -q code/old code/store")
	s.want(s.up("code/store"), "code/store-crux-2/dev")
	s.want(s.up("code/old"), "code/old-crux/dev")
	s.wantWorkIntact()
}
