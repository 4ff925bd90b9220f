package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/environ"
	"crux/internal/project"
	"crux/internal/task/forge"
	"crux/internal/task/forge/access"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// forgeTimeout is how long the forge, and then the remote, may take to answer.
const forgeTimeout = 20 * time.Second

// checkForge tries what pull requests need, with this shell's token. It changes nothing there.
func checkForge(ctx context.Context, repo *worktree.Repo, cfg *config.Config, base string) []Finding {
	site := access.NewSite(cfg.Root, cfg.Work.Forge, environ.All())
	findings := []Finding{checkToken(ctx, site, base)}
	if findings[0].Level == OK {
		findings = append(findings, checkSupervisorsToken(ctx, project.Project(cfg.Root))...)
	}
	if repo.HasRemote(ctx, cfg.Work.Forge.Remote) {
		findings = append(findings, checkRemoteBase(ctx, repo, site, worktree.UpstreamOn(cfg.Work.Forge.Remote, base)))
	}
	return findings
}

func checkToken(ctx context.Context, site forge.Site, base string) Finding {
	ctx, cancel := context.WithTimeout(ctx, forgeTimeout)
	defer cancel()
	client, err := site.Forge(ctx)
	if err == nil {
		_, err = client.PullRequestsFrom(ctx, base)
	}
	if err == nil {
		return okFinding("forge", "it takes the token, and shows the repository's pull requests")
	}
	const tryAgain = "check the network and forge.url, and run `crux doctor` again"
	failure, ok := errors.AsType[*forge.Error](err)
	switch {
	case !ok:
		return newFinding("forge", Warning, fmt.Sprintf("it gave no answer within %s", forgeTimeout), tryAgain)
	case failure.Fix == "":
		return newFinding("forge", Warning, failure.Cause, tryAgain)
	}
	return personFinding("forge", Failure, failure.Cause, failure.Fix)
}

// checkSupervisorsToken finds a running team that was started in a shell without the token.
func checkSupervisorsToken(ctx context.Context, p project.Project) []Finding {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	check, _ := api.CheckForge.Do(ctx, api.NewClient(p), api.None{}) // checkSupervisor reports an error
	if check.Problem == "" {
		return nil
	}
	return []Finding{personFinding("forge", Failure, "the running team lacks this shell's token or settings", "run `crux up` here, and `crux reload`")}
}

func checkRemoteBase(ctx context.Context, repo *worktree.Repo, site forge.Site, base worktree.Upstream) Finding {
	ctx, cancel := context.WithTimeout(ctx, forgeTimeout)
	defer cancel()
	remote := types.ShellWord(base.Remote)
	tip, err := repo.RemoteTip(ctx, base, site.GitEnv(ctx))
	switch {
	case err != nil:
		finding := personFinding("remote", Failure, "git cannot read "+base.Remote,
			fmt.Sprintf("make `git ls-remote %s` work without asking for a password", remote))
		finding.Output = err.Error()
		return finding
	case tip == "":
		return personFinding("remote", Failure, fmt.Sprintf("%s has no branch %s for tasks to start from", base.Remote, base.Branch),
			fmt.Sprintf("push it with `git push %s %s`, or name another as worktrees.base", remote, types.ShellWord(base.Branch)))
	}
	return okFinding("remote", "%s has the branch %s", base.Remote, base.Branch)
}
