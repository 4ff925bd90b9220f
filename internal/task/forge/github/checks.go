package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"crux/internal/task/forge"
)

// maxSummaryBytes bounds what one check says: its output alone may have 128 KB.
const maxSummaryBytes = 16 << 10

// errDenied says that the token may not read one kind of result, or that the site has none of that kind.
var errDenied = errors.New("denied")

// FailedChecks leaves out the kinds of result that the token may not read.
func (c *client) FailedChecks(ctx context.Context, commit string) ([]forge.Check, error) {
	statuses, err := c.failedStatuses(ctx, commit)
	if err != nil && !errors.Is(err, errDenied) {
		return nil, err
	}
	runs, err := c.failedCheckRuns(ctx, commit)
	if errors.Is(err, errDenied) {
		// A fine-grained token cannot be given the permission for checks, but can have that for Actions.
		runs, err = c.failedJobs(ctx, commit)
	}
	if err != nil && !errors.Is(err, errDenied) {
		return nil, err
	}
	return append(statuses, runs...), nil
}

// listIfAllowed reads a whole list, or fails with errDenied. A refusal counts against the rate limit, so it is remembered.
func listIfAllowed[T any](ctx context.Context, c *client, action, permission string, read func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	if _, denied := c.denied.get(action, c.now()); denied {
		return nil, errDenied
	}
	items, resp, err := allPages(read)
	switch {
	case err == nil:
		return items, nil
	case status(resp) == http.StatusForbidden:
		c.denied.put(action, struct{}{}, c.now())
		return nil, errDenied
	case status(resp) == http.StatusNotFound && permission == needActions:
		// A server may have Actions turned off.
		return nil, errDenied
	}
	return nil, c.failed(ctx, action, permission, resp, err)
}

func (c *client) failedStatuses(ctx context.Context, commit string) ([]forge.Check, error) {
	// The combined status has only the latest of each name.
	statuses, err := listIfAllowed(ctx, c, "read statuses", needStatuses, func(page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		combined, resp, err := c.api.Repositories.GetCombinedStatus(ctx, c.repo.Owner, c.repo.Name, commit, &page)
		return combined.GetStatuses(), resp, err
	})
	var checks []forge.Check
	for _, s := range statuses {
		if s.GetState() == "failure" || s.GetState() == "error" {
			checks = append(checks, forge.Check{
				ID:      fmt.Sprint("status-", s.GetID()),
				Name:    s.GetContext(),
				Summary: s.GetDescription(),
				URL:     s.GetTargetURL(),
			})
		}
	}
	return checks, err
}

func (c *client) failedCheckRuns(ctx context.Context, commit string) ([]forge.Check, error) {
	runs, err := listIfAllowed(ctx, c, "read checks", needChecks, func(page gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		list, resp, err := c.api.Checks.ListCheckRunsForRef(ctx, c.repo.Owner, c.repo.Name, commit, &gh.ListCheckRunsOptions{
			Filter:      new("latest"),
			ListOptions: page,
		})
		return list.GetCheckRuns(), resp, err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(runs, func(a, b *gh.CheckRun) int { return cmp.Compare(a.GetID(), b.GetID()) })
	failed := latestFailures(runs, nil)
	// Only if a failure was left out does it matter whether its namesake is of the same workflow.
	if slices.ContainsFunc(runs, func(run *gh.CheckRun) bool {
		return isJob(run) && isFailure(run.GetConclusion()) && !slices.Contains(failed, run)
	}) {
		workflows, err := c.workflowsBySuite(ctx, commit)
		if err != nil && !errors.Is(err, errDenied) {
			return nil, err
		}
		failed = latestFailures(runs, workflows)
	}
	var checks []forge.Check
	for _, run := range failed {
		annotations, err := c.annotations(ctx, run)
		if err != nil && !errors.Is(err, errDenied) {
			return nil, err
		}
		check := forge.Check{ID: runID(run.GetID()), Name: run.GetName(), Summary: summary(run, annotations), URL: run.GetHTMLURL()}
		if isJob(run) {
			check.Job = run.GetID()
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// latestFailures returns the failures among runs, which are oldest first, that no later run of the same check
// has replaced. GitHub's own filter does that only within a suite, and each event starts a new suite.
func latestFailures(runs []*gh.CheckRun, workflows map[int64]workflow) []*gh.CheckRun {
	var failed []*gh.CheckRun
	for _, run := range runs {
		failed = slices.DeleteFunc(failed, func(earlier *gh.CheckRun) bool {
			return earlier.GetName() == run.GetName() &&
				earlier.GetApp().GetID() == run.GetApp().GetID() &&
				earlier.GetCheckSuite().GetID() != run.GetCheckSuite().GetID() &&
				workflows[earlier.GetCheckSuite().GetID()] == workflows[run.GetCheckSuite().GetID()]
		})
		if isFailure(run.GetConclusion()) {
			failed = append(failed, run)
		}
	}
	return failed
}

// isFailure leaves out action_required, which waits for a person and not for a change of the code.
func isFailure(conclusion string) bool {
	return conclusion == "failure" || conclusion == "timed_out" || conclusion == "startup_failure"
}

// isJob reports whether a check run is a job of GitHub Actions. They then have the same number.
func isJob(run *gh.CheckRun) bool {
	return run.GetApp().GetSlug() == "github-actions"
}

func runID(number int64) string {
	return fmt.Sprint("run-", number)
}

func (c *client) annotations(ctx context.Context, run *gh.CheckRun) ([]*gh.CheckRunAnnotation, error) {
	if run.GetOutput().GetAnnotationsCount() == 0 {
		return nil, nil
	}
	return listIfAllowed(ctx, c, "read annotations", needChecks, func(page gh.ListOptions) ([]*gh.CheckRunAnnotation, *gh.Response, error) {
		return c.api.Checks.ListCheckRunAnnotations(ctx, c.repo.Owner, c.repo.Name, run.GetID(), &page)
	})
}

// summary puts what says most in the fewest words first, since the end may be cut off.
func summary(run *gh.CheckRun, annotations []*gh.CheckRunAnnotation) string {
	output := run.GetOutput()
	lines := []string{timedOut(run.GetConclusion()), output.GetTitle()}
	lines = append(lines, annotationLines(annotations, "failure")...)
	lines = append(lines, output.GetSummary(), output.GetText())
	lines = append(lines, annotationLines(annotations, "warning")...)
	return joinLines(lines)
}

func timedOut(conclusion string) string {
	if conclusion == "timed_out" {
		return "It timed out."
	}
	return ""
}

func annotationLines(annotations []*gh.CheckRunAnnotation, level string) []string {
	var lines []string
	for _, a := range annotations {
		if a.GetAnnotationLevel() != level {
			continue
		}
		text := a.GetMessage()
		if a.GetTitle() != "" {
			text = a.GetTitle() + ": " + text
		}
		// Actions files what is about no file under .github, with a line of its log.
		if a.GetPath() != ".github" {
			text = fmt.Sprintf("%s:%d: %s", a.GetPath(), a.GetStartLine(), text)
		}
		if level == "warning" {
			text = "warning: " + text
		}
		lines = append(lines, text)
	}
	return lines
}

func joinLines(lines []string) string {
	text := strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
	if len(text) > maxSummaryBytes {
		return strings.ToValidUTF8(text[:maxSummaryBytes], "") + "…"
	}
	return text
}
