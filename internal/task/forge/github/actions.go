package github

import (
	"context"
	"fmt"

	gh "github.com/google/go-github/v93/github"

	"crux/internal/task/forge"
)

// workflow is what a later run must share with an earlier one to replace it.
type workflow struct {
	id    int64
	event string
}

func workflowOf(run *gh.WorkflowRun) workflow {
	return workflow{run.GetWorkflowID(), run.GetEvent()}
}

// workflowRuns returns the runs of Actions on a commit, newest first.
func (c *client) workflowRuns(ctx context.Context, commit string) ([]*gh.WorkflowRun, error) {
	return listIfAllowed(ctx, c, "read workflow runs", needActions, func(page gh.ListOptions) ([]*gh.WorkflowRun, *gh.Response, error) {
		list, resp, err := c.api.Actions.ListRepositoryWorkflowRuns(ctx, c.repo.Owner, c.repo.Name, &gh.ListWorkflowRunsOptions{
			HeadSHA:     commit,
			ListOptions: page,
		})
		return list.GetWorkflowRuns(), resp, err
	})
}

func (c *client) workflowsBySuite(ctx context.Context, commit string) (map[int64]workflow, error) {
	runs, err := c.workflowRuns(ctx, commit)
	workflows := map[int64]workflow{}
	for _, run := range runs {
		workflows[run.GetCheckSuiteID()] = workflowOf(run)
	}
	return workflows, err
}

// failedJobs returns the failed jobs of the latest run of each workflow, with the IDs that their check runs have.
func (c *client) failedJobs(ctx context.Context, commit string) ([]forge.Check, error) {
	runs, err := c.workflowRuns(ctx, commit)
	if err != nil {
		return nil, err
	}
	var checks []forge.Check
	seen := map[workflow]bool{}
	for _, run := range runs {
		replaced := seen[workflowOf(run)]
		seen[workflowOf(run)] = true
		if replaced || run.GetConclusion() == "success" {
			continue
		}
		jobs, err := c.jobs(ctx, run.GetID())
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			if isFailure(job.GetConclusion()) {
				checks = append(checks, jobCheck(job))
			}
		}
	}
	return checks, nil
}

// jobs returns the jobs of a run's latest attempt.
func (c *client) jobs(ctx context.Context, run int64) ([]*gh.WorkflowJob, error) {
	return listIfAllowed(ctx, c, "read jobs", needActions, func(page gh.ListOptions) ([]*gh.WorkflowJob, *gh.Response, error) {
		list, resp, err := c.api.Actions.ListWorkflowJobs(ctx, c.repo.Owner, c.repo.Name, run, &gh.ListWorkflowJobsOptions{
			Filter:      "latest",
			ListOptions: page,
		})
		return list.GetJobs(), resp, err
	})
}

func jobCheck(job *gh.WorkflowJob) forge.Check {
	lines := []string{timedOut(job.GetConclusion())}
	for _, step := range job.Steps {
		if isFailure(step.GetConclusion()) {
			lines = append(lines, fmt.Sprintf("The step %q failed.", step.GetName()))
		}
	}
	return forge.Check{ID: runID(job.GetID()), Name: job.GetName(), Summary: joinLines(lines), URL: job.GetHTMLURL(), Job: job.GetID()}
}
