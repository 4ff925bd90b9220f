package task

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// revertBranchFolder stands for the agent in the name of a revert's branch.
const revertBranchFolder = "revert"

// worksToRevert returns what the job of a revert undoes.
func (b *Board) worksToRevert(t *store.Task) (works []worktree.RevertTarget) {
	for _, target := range b.recordedTargets(t) {
		work := worktree.RevertTarget{MergedTask: mergedTask(*target)}
		if target.ByPR {
			work.Pushed = passedChange(target.Progress)
		}
		if target.Commit != "" {
			works = append(works, work)
		}
	}
	return works
}

// revertAndCheck puts the inverse of the merged work on a revert's branch, and runs the hooks and the gates on that.
func (j Job) revertAndCheck(ctx context.Context, repo *worktree.Repo, r *Result) (err error) {
	if j.task.Branch == "" {
		r.branch, err = repo.NewBranchName(ctx, revertBranchFolder, j.task.ID)
		return err
	}
	r.inverse, err = repo.Revert(ctx, j.task.Branch, j.work.Base, j.toRevert)
	if err != nil {
		return err
	}
	changed, err := repo.ChangedFiles(ctx, r.inverse.Change)
	if err != nil {
		return err
	}
	for _, file := range slices.Concat(changed, r.inverse.Conflicts) {
		r.changedFiles = append(r.changedFiles, repo.FromProject(file))
	}
	j.task.Progress.StartCommit = r.inverse.Start
	for _, message := range revertMessages(r.inverse) {
		r.commitMessage = message
		if len(r.inverse.Conflicts) > 0 {
			return nil
		}
		j.task.Progress.CommitMessage = message
		r.check, err = j.checkChange(ctx, repo, worktreeTask(j.task), r.inverse.Head)
		if err != nil || r.check.Failure == nil || r.check.Failure.Gate != worktree.CommitMsg {
			break
		}
	}
	return err
}

// revertMessages returns the commit messages to try for a revert, until the commit-msg hook takes one.
// The last is as close as can be to the message of the work itself, which that hook has taken.
func revertMessages(inverse worktree.Inverse) []string {
	subject, rest, _ := strings.Cut(strings.TrimSpace(inverse.Message), "\n")
	body := "\n"
	for _, commit := range inverse.Commits {
		body += "\nThis reverts commit " + commit + "."
	}
	usual := []string{`Revert "` + subject + `"` + body, "revert: " + subject + body}
	if regexp.MustCompile(`^[a-z]+(\(.*\))?!?: `).MatchString(subject) { // Conventional Commits
		slices.Reverse(usual)
	}
	label := regexp.MustCompile(`^(\[.*?\] |\S+: |[A-Z][A-Z0-9]+-\d+ |#\d+ )*`).FindString(subject)
	summary := subject[len(label):]
	verb := "Revert "
	if summary == "" || summary[:1] != strings.ToUpper(summary[:1]) {
		verb = "revert "
	}
	alike := label + verb + summary
	shortened := strings.TrimSpace(types.TruncateWith(alike, max(len(subject), len(label+verb)), ""))
	body += "\n\n" + requiredTrailers(rest)
	return append(usual, alike+body, shortened+body)
}

// requiredTrailers returns the trailers of a message's body that a hook may ask of every commit, such as Signed-off-by.
func requiredTrailers(body string) (kept string) {
	trailer := regexp.MustCompile(`^[A-Za-z][\w-]*: \S`)
	aboutThatCommit := regexp.MustCompile(`(?i)^(crux-|change-id|co-authored-by|reviewed-by|clos|fix|resolv)`)
	paragraphs := strings.Split(body, "\n\n")
	for line := range strings.Lines(paragraphs[len(paragraphs)-1]) {
		if trailer.MatchString(line) && !aboutThatCommit.MatchString(line) {
			kept += line
		}
	}
	return kept
}
