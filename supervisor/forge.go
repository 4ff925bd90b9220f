package supervisor

import (
	"context"
	"slices"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/environ"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/redact"
	"crux/internal/task"
	"crux/internal/task/forge/access"
)

// withholdToken takes the forge's token out of this process's environment, before a changed team starts anything.
// It stays out until `crux down`, since pull requests may be open. It runs outside the loop.
func withholdToken(ctx context.Context, next *teamChange) {
	applied, before := next.applied, next.before.applied
	applied.Withhold(before.Withheld...)
	if applied.Work.UsesForge() {
		applied.Withhold(access.TokenVariables(applied.Work.Forge)...)
	}
	if applied.Work.Forge != before.Work.Forge || !slices.Equal(applied.Withheld, before.Withheld) {
		withholdFound(ctx, applied)
	}
}

// withholdAtStart is withholdToken for a supervisor's first team. It also counts what only this run knows to need the forge.
func (s *supervisor) withholdAtStart(usesForge bool) {
	for t := range s.tasks.board.All() {
		usesForge = usesForge || t.ByPR && !t.Status.HasEnded()
	}
	s.applied.Withhold()
	if s.config.Work.UsesForge() || usesForge && len(s.applied.Withheld) == 0 {
		s.applied.Withhold(access.TokenVariables(s.config.Work.Forge)...)
	}
	withholdFound(s.changesCtx, s.applied)
}

func withholdFound(ctx context.Context, applied *config.Applied) {
	if len(applied.Withheld) > 0 {
		access.WithholdFound(ctx, applied.Config)
	}
}

// useForge has a team whose file names no forge withhold its token all the same.
func (s *supervisor) useForge(ctx context.Context, _ api.None) (api.None, error) {
	return api.None{}, s.changeTeam(ctx, func(next *teamChange) error {
		if len(next.applied.Withheld) == 0 {
			next.applied.Withhold(access.TokenVariables(next.applied.Work.Forge)...)
		}
		return nil
	})
}

// checkForge looks for the remote and the token as this process would, since a client's environment may differ.
func (s *supervisor) checkForge(ctx context.Context, _ api.None) (api.ForgeCheck, error) {
	cfg, err := read(ctx, s, func() (*config.Config, bool) { return s.config, true })
	if err != nil {
		return api.ForgeCheck{}, err
	}
	if err := access.Check(ctx, cfg.Root, cfg.Work.Forge, environ.All()); err != nil {
		return api.ForgeCheck{Problem: err.Error()}, ctx.Err()
	}
	return api.ForgeCheck{}, nil
}

// renewSite has the next use of the forge look for its token anew.
func (t *tasks) renewSite() {
	everyUp := t.s.environ // it is replaced, and never changed
	t.board.Forge = task.Forge{
		Site: access.NewSite(string(t.s.host.Project), t.board.Work.Forge, environ.All()),
		Mask: func(text string) string { return redact.Text(text, everyUp) },
	}
}

// withholdStored withholds what a crashed team or node did, for a process that runs its commands in its place.
func withholdStored(p project.Project) {
	for _, file := range []string{config.AppliedFile, config.NodeAppliedFile} {
		if applied, _ := config.RestoreApplied(p.State(file), string(p), pluginloader.Adapters()); applied != nil {
			applied.Withhold()
			withholdFound(context.Background(), applied)
		}
	}
}
