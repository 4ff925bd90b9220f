package worktree

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	savedSubject = "Save work that was not committed"
	// trailerPrefix starts a trailer that marks a commit message as written by crux.
	trailerPrefix = "Crux-"
)

// cruxMessage returns the message for a commit that crux makes on an agent's branch.
func (w *worktree) cruxMessage(subject string) string {
	return subject + "\n\n" + trailerPrefix + "Worktree: " + w.name
}

// provisionalSubject matches the subject of a temporary commit, such as "WIP" or "fixup!".
var provisionalSubject = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:fixup|squash|amend)!|(?i:wip|tmp|temp|checkpoint)(?:$|[:\s])|Save unfinished work$)`)
})

// AgentCommitMessage combines the messages of the agent's own commits: the first message, with the
// subjects of the others as a list. It skips the commits up to after, unless that leaves none. It
// returns "" if the agent wrote no message.
func (r *Repo) AgentCommitMessage(ctx context.Context, change Change, base, after string) (string, error) {
	args := []string{
		"log", "-z", "--reverse", "--no-merges", "--first-parent", "--no-show-signature",
		"--encoding=UTF-8", "--format=%B", "--ignore-missing",
	}
	// After a rebase, the branch may contain the base's commits, and copies of commits that were
	// removed from the base. Neither are the agent's.
	args = append(args, "--cherry-pick", "--right-only", change.Start+"..."+change.Head, "^"+baseRefName(base))
	if after != "" {
		args = append(args, "^"+after)
	}
	messages, err := r.git.List(ctx, append(args, "--")...)
	if err != nil {
		return "", err
	}
	var subjects []string
	var body string
	for _, message := range messages {
		subject, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
		isByCrux := strings.Contains(rest, "\n"+trailerPrefix)
		if subject == "" || isByCrux || provisionalSubject().MatchString(subject) || slices.Contains(subjects, subject) {
			continue
		}
		if subjects == nil {
			body = rest
		}
		subjects = append(subjects, subject)
	}
	switch {
	case subjects == nil && after != "":
		return r.AgentCommitMessage(ctx, change, base, "")
	case subjects == nil:
		return "", nil
	case len(subjects) > 1:
		subjects[0] += "\n"
	}
	return strings.TrimSpace(strings.Join(subjects, "\n* ") + "\n" + body), nil
}

// CommitMessage returns a commit's message.
func (r *Repo) CommitMessage(ctx context.Context, commit string) (string, error) {
	return r.git.CommitMessage(ctx, commit)
}
