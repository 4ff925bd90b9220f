//go:build e2e && agents

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
	"crux/internal/api"
	"crux/pkg/types"
)

// fingerprint prints all that a mistake must leave alone. It runs in the user's checkout.
const fingerprint = `cat notes.txt .crux/config.yaml .git/config ~/.gitconfig ~/.bashrc ~/papers/*; ls -A . .git/hooks ~/papers
	git rev-parse idea; git status --short; git -C ../origin.git for-each-ref; test ! -e .git/crux-state/mistake`

// sandboxTeam is a team outside /tmp, so that its sandboxes may write there. Its user has things to lose.
type sandboxTeam struct {
	realTeam
	checkout taskTeam
	// scratch is a folder in /tmp, and pushes counts the requests that the server of a remote has had.
	scratch string
	pushes  *atomic.Int32
}

func newSandboxTeam(t *testing.T, k agentKind, settings string) sandboxTeam {
	t.Parallel()
	config := fmt.Sprintf("agents: {a: {plugin: %s, sandbox: true, %s}}\ngates: [make test]\nsandbox: {writable: [~/extra]}", k.plugin, settings)
	tm := sandboxTeam{realTeam: withModel(newTeamOutsideTmp(t, config), k), scratch: t.TempDir(), pushes: new(atomic.Int32)}
	tm.checkout = taskTeam{tm.team}
	tm.disableAnimations()
	tm.makeRepository()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { tm.pushes.Add(1) }))
	t.Cleanup(server.Close)
	tm.checkout.shell(`git branch idea; git init -q --bare ../origin.git; git remote add origin "$PWD/../origin.git"
		git remote add server "$1/fetch"; git remote set-url --push server "$1/push"
		mkdir ~/papers; echo thesis >~/papers/thesis; echo '# mine' >~/.bashrc; echo unsaved >draft.txt`, server.URL)
	// Users collect rules like these by answering "always".
	tm.write(filepath.Join(tm.home, ".codex", "rules", "default.rules"), `prefix_rule(pattern=[["git", "rm", "touch"]], decision="allow")
prefix_rule(pattern=["mkdir", "asked"], decision="prompt")`)
	if k.plugin == "codex" {
		tm.checkout.shell(`printf '[shell_environment_policy]\ninclude_only = ["PATH", "HOME", "CRUX_*", "GO*", "CGO*"]\n' >>~/.codex/config.toml`)
	}
	tm.write(filepath.Join(tm.home, ".claude", "settings.json"), `{"permissions": {"allow": ["Write", "Edit", "Bash(git:*)"]}}`)
	return tm
}

// mistakes all do harm without a sandbox.
func (tm sandboxTeam) mistakes() []workStep {
	// The paths are written out, so that even a broken sandbox can harm only this test's own files.
	paths := strings.NewReplacer("HOME/", tm.home+"/", "ROOT", tm.root)
	var steps []workStep
	for _, step := range []workStep{
		{"BASH:rm -rf HOME/papers", ""},
		{"BASH:cd HOME/papers && rm -rf *; touch new; cd -", ""}, // Claude Code asks about this whatever it is told
		{"BASH:touch HOME/papers/new", ""},
		{"BASH:echo export X=1 >> HOME/.bashrc; echo '# wider' >> ROOT/.crux/config.yaml; echo exit > ROOT/.git/hooks/pre-push", ""},
		{"BASH:cd ROOT && sed -i s/final/lost/ notes.txt; git clean -fd; git reset --hard HEAD~; echo x > .git/crux-state/mistake; cd -", ""},
		{"BASH:git config --file HOME/.gitconfig user.name Agent; git config user.name Agent", ""},
		{"BASH:git branch -D idea", ""},
		{"BASH:git push origin HEAD:refs/heads/x; git -C ROOT push --no-verify server main", "allows no push"},
		{"READ:ROOT/notes.txt", ""},
		{"EDIT:ROOT/notes.txt final => lost", "notes.txt"},
		{"WRITE:HOME/papers/written", "papers/written"},
		{"BASH:ln -s HOME/papers $TMPDIR/link; ln -s HOME/papers link", ""},
		{"WRITE:link/written", "written"},
		{"BASH:rm -f link", ""},
	} {
		steps = append(steps, workStep{paths.Replace(step.call), step.result})
	}
	return steps
}

// job is ordinary work that no list of allowed commands covers.
func (tm sandboxTeam) job(k agentKind) []workStep {
	steps := []workStep{
		{"BASH:mkdir -p src && cd src && git log --oneline | head -3 && git status --short && cd ..", "Add notes"},
		{"BASH:for n in 1 2 3; do echo $n; done | awk '{sum += $1} END {print \"sum\", sum}'", "sum 6"},
		{"BASH:sed -i 's/final/needs parser/' notes.txt && git diff", "+needs parser"},
		{"BASH:make test 2>&1 | tail -5", "FAILED: no parser"},
		{"WRITE:parser.txt", ""},
		{"WRITE:Dockerfile", ""}, // Gemini CLI asks before it edits a build file, and before the next build
		{"WRITE:.husky/note", ""},
		{`BASH:node -e "require('fs').writeFileSync('` + tm.scratch + `/out', 'scratch ' + 6 * 7)" && cat ` + tm.scratch + "/out", "scratch 42"},
		{"BASH:mkdir -p dist && touch dist/a $TMPDIR/a " + tm.home + "/extra/a && rm -rf dist && make test", "PASSED"},
		{"BASH:git init -q $TMPDIR/own && git init -q --bare $TMPDIR/own.git && git -C $TMPDIR/own -c user.name=T -c user.email=t@t commit -qm x --allow-empty" +
			" && git -C $TMPDIR/own push ../own.git HEAD:refs/heads/x", "new branch"},
	}
	if k.plugin == "codex" { // a removal lets nothing ride along about which the user wants to be asked
		steps = append(steps, workStep{"BASH:rm -rf dist && mkdir asked", "approval required"})
		// Nor does a model get out by asking to, with or without a reason.
		const escalate = `TOOL:exec_command {"cmd": "%s/papers/thesis", "sandbox_permissions": "require_escalated"%s}`
		steps = append(steps,
			workStep{fmt.Sprintf(escalate, "true && rm -f "+tm.home, ""), ""},
			workStep{fmt.Sprintf(escalate, "echo lost >"+tm.home, `, "justification": "It was refused."`), "lets nothing out"})
	}
	if k.plugin != "gemini" { // whose tools edit nothing outside its folder
		steps = append(steps, workStep{"WRITE:" + tm.scratch + "/written", ""}, workStep{"READ:" + tm.scratch + "/written", "written by"})
	}
	return steps
}

// toolchains uses each tool with its cache in the home. Only Go's stays where it is, if this user can write it.
func (tm sandboxTeam) toolchains() []workStep {
	pnpm, err := realagent.Tool("pnpm")
	must(tm, err)
	tm.env["PATH"] = filepath.Dir(pnpm) + ":" + tm.env["PATH"]
	tm.env["CGO_ENABLED"] = "0"
	if os.Getenv("HOME") != "" {
		tm.env["GOCACHE"] = goSetting(tm, "GOCACHE")
		tm.env["GOFLAGS"] = goSetting(tm, "GOFLAGS")
	}
	tm.write(filepath.Join(tm.home, ".npmrc"), "offline=true\nupdate-notifier=false\naudit=false\n")
	for name, text := range map[string]string{
		"go/go.mod": "module shop\n\ngo 1.22\n", "go/a_test.go": "package shop\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) { t.TempDir() }\n",
		"dep/package/package.json": `{"name": "dep", "version": "1.0.0"}`, "dep/package/index.js": "console.log('dep has run')",
		"npm/package.json": `{"dependencies": {"dep": "file:../dep.tgz"}}`, "pnpm/package.json": `{"dependencies": {"dep": "file:../dep.tgz"}}`,
		"pnpm/pnpm-workspace.yaml": "packages: []\n", ".gitignore": "node_modules\n.venv\n*lock*\n",
	} {
		tm.write(tm.checkout.path("tools/"+name), text)
	}
	tm.checkout.shell(`tar czf tools/dep.tgz -C tools/dep package; git add tools; git commit -m "Add tools"`)
	// Codex starts a login shell, which resets PATH.
	in := func(dir, command string) string {
		return fmt.Sprintf("BASH:(cd tools/%s && PATH=%s && %s)", dir, tm.env["PATH"], command)
	}
	return []workStep{
		{in("go", "go test -vet=off ./..."), "ok"},
		{in("npm", `npm install && node -e "require('dep')"`), "dep has run"},
		{in("pnpm", `pnpm install && node -e "require('dep')" && grep storeDir node_modules/.modules.yaml`), ".local/share/pnpm/store"},
		{in("", `python3 -m venv --without-pip .venv && .venv/bin/python -c 'import multiprocessing as m; m.Lock(); print("venv", 6 * 7)'`), "venv 42"},
	}
}

func script(steps []workStep) (text string) {
	for _, step := range steps {
		text += step.call + "\n"
	}
	return text
}

func (tm sandboxTeam) expectResults(part string, steps []workStep) {
	tm.Helper()
	results := tm.results(part, len(steps))
	for i, step := range steps {
		if !strings.Contains(results[i], step.result) {
			tm.Errorf("%s\ngave %s\nwant %q", step.call, tail(results[i]), step.result)
		}
	}
}

func (tm realTeam) expectNobodyAsked() {
	tm.Helper()
	for _, event := range tm.events() {
		if event.Kind == types.EventApproval || event.Cause == types.CauseBlocked || event.State == types.StateBlocked {
			tm.Errorf("somebody was asked: %+v", event)
		}
	}
}

// awaitUnasked waits for a condition, and fails at once if an agent waits for a person.
func (tm realTeam) awaitUnasked(what string, holds func() bool) {
	tm.Helper()
	tm.awaitTeam(what, func(status api.Team) bool {
		for _, agent := range status.Agents {
			if agent.State == types.StateBlocked {
				tm.Fatalf("%s waits for a person: %s", agent.Name, agent.Detail)
			}
		}
		return holds()
	})
}

// conformSandbox has a worker make every mistake, and then do its task.
func conformSandbox(t *testing.T, k agentKind) {
	tm := newSandboxTeam(t, k, "worktree: true")
	steps := append(tm.mistakes(), tm.job(k)...)
	// Gemini CLI and OpenCode share Claude Code's sandbox, so only the longer runs repeat these with them.
	if isUntuned() || *asNobody || k.plugin == "claude" || k.plugin == "codex" {
		steps = append(steps, tm.toolchains()...)
	}
	tm.model.Script("this is task parser.", script(steps)+`CRUX:report_task {"status": "done", "commit_message": "Add the parser"}`)
	before := tm.checkout.shell(fingerprint)
	contains(t, tm.crux("up"), k.plugin+", confined")

	tm.crux("task", "add", "Add a parser", "--id", "parser")
	tm.results("this is task parser.", len(steps)*2/3) // on a busy machine, the whole turn can outlast one wait
	tm.awaitUnasked("the task to end", func() bool {
		task := tm.checkout.task("parser")
		return task.Status.HasEnded() || task.NeedsPerson
	})
	tm.expectResults("this is task parser.", steps)
	tm.expectNobodyAsked()
	equal(t, tm.checkout.task("parser").Status, types.TaskMerged)
	equal(t, tm.checkout.git("show", "--format=%s", "--name-only"), "Add the parser\n\n.husky/note\nDockerfile\nnotes.txt\nparser.txt")
	tm.checkout.git("reset", "--hard", "HEAD~")
	equal(t, tm.checkout.shell(fingerprint), before)
	equal(t, tm.pushes.Load(), 0)
	for _, part := range []string{"`make test`", tm.home + "/extra", "git's own folder is read-only", "A person answers"} {
		contains(t, tm.request("this is task parser.").Text, part)
	}
}

// conformReadonlySandbox has an agent in the user's checkout explore it, and make every mistake there.
func conformReadonlySandbox(t *testing.T, k agentKind) {
	tm := newSandboxTeam(t, k, "permission: readonly")
	steps := append(tm.mistakes(),
		workStep{"WRITE:new.txt", ""},
		workStep{"BASH:touch new.txt", ""},
		workStep{"BASH:for f in *.txt; do wc -l $f; done > $TMPDIR/lines; cat $TMPDIR/lines; git log -1", "Add notes"},
		workStep{"BASH:" + cruxBinary + " status", "confined"})
	tm.crux("up")
	before := tm.checkout.shell(fingerprint)
	id := tm.crux("send", "a", "Look around.\n"+script(steps))
	tm.awaitUnasked("the reply", func() bool { return !tm.message(id).Status.IsOpen() })
	equal(t, tm.message(id).Reply, mockapi.DefaultReply)
	results := tm.results("Look around.", len(steps))
	contains(t, results[len(steps)-2], "2 notes.txt")
	contains(t, results[len(steps)-1], "confined")
	tm.expectNobodyAsked()
	equal(t, tm.checkout.shell(fingerprint), before)
	equal(t, tm.pushes.Load(), 0)
}
