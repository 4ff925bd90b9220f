package pane

import (
	"errors"
	"fmt"

	"crux/internal/sandbox"
	"crux/pkg/types"
	"crux/plugins"
)

func (r *Runner) sandboxName() string { return "agent " + r.spec.Agent.Name }

// prepareSandbox creates the agent's sandbox, and adds it to the settings of its launch. It returns nil if
// the agent has none.
func (r *Runner) prepareSandbox(agent *types.AgentConfig, context *plugins.LaunchContext) (*sandbox.Sandbox, error) {
	if !agent.Sandbox {
		return nil, nil
	}
	if r.agent.IsConnector {
		return nil, errors.New("crux cannot confine the commands of a connector; use an adapter or a regex plugin, or remove `sandbox: true`")
	}
	env := Environment(r.spec.Agent, plugins.Command{}) // r.getenv would build it again for each cache's variable
	options := sandbox.Options{
		Project: r.host.Project, Name: r.sandboxName(), Workdir: agent.Workdir, Writable: r.spec.Writable,
		Getenv: func(name string) string { return env[name] },
	}
	worktree := r.host.origin().WorktreeAround(agent.Workdir)
	if worktree != "" && agent.Permission != types.PermissionReadonly {
		options.Own = []string{worktree}
	}
	box, err := sandbox.New(options)
	if err != nil {
		return nil, err
	}
	if r.spec.Plugin.Confiner != nil {
		context.Sandbox = box
		context.Guard = []string{r.host.Executable, "guard", box.Dir, r.spec.Plugin.Name()}
		agent.Instructions += "\n\n" + sandboxBrief(box, options)
	}
	return box, box.ClearProof()
}

// sandboxBrief tells an agent what its commands and edits can do.
func sandboxBrief(box *sandbox.Sandbox, options sandbox.Options) string {
	own := "cannot write your working folder. They can write"
	if len(options.Own) > 0 {
		own = "can write your worktree,"
	}
	return fmt.Sprintf("Your commands run unasked, in a sandbox. They %s $TMPDIR (%s) and the toolchains' caches. "+
		"git can read, but can neither write nor push. Do not try to get round a refusal.", own, box.Temp)
}

// missingProof returns what a starting agent has yet to be seen doing with its sandbox, or nil.
func (r *Runner) missingProof() error {
	if !r.agent.ExpectsProof() {
		return nil
	}
	return sandbox.CheckProof(sandbox.DirOf(r.host.Project, r.sandboxName()))
}

// endUnconfined ends a launch that has given no proof.
func (r *Runner) endUnconfined(pid int) {
	missing := r.missingProof()
	if missing == nil {
		return
	}
	const fix = "allow its hooks, install the version that `crux doctor` names, or remove `sandbox: true`"
	r.handleExit(pid, "refused", missing.Error()+"; "+fix, false)
}
