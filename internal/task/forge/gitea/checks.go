package gitea

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"crux/internal/task/forge"
)

func (c *client) FailedChecks(ctx context.Context, commit string) ([]forge.Check, error) {
	// The SDK can ask only for the order by time, in which pages split a second at random.
	pages := pagesAt[sdk.Status](ctx, c, "/commits/"+url.PathEscape(commit)+"/statuses", url.Values{"sort": {"highestindex"}})
	statuses, response, err := list(everything, func(s sdk.Status) int64 { return s.ID }, pages)
	if err != nil {
		return nil, c.failed(ctx, readChecks, response, err)
	}
	var checks []forge.Check
	for _, s := range latest(statuses) {
		if s.State == sdk.StatusFailure || s.State == sdk.StatusError {
			// Gitea numbers the statuses of each commit from 1.
			id := fmt.Sprintf("status-%s-%d", commit, s.ID)
			checks = append(checks, forge.Check{ID: id, Name: s.Context, Summary: s.Description, URL: c.absolute(s.TargetURL)})
		}
	}
	if !slices.ContainsFunc(checks, func(check forge.Check) bool { return c.jobPage(check.URL) != "" }) {
		return checks, nil
	}
	jobs, response, err := c.jobs(ctx, commit)
	// Forgejo, and Gitea before 1.25, list no jobs.
	if err != nil && !isRefused(response) {
		return nil, c.failed(ctx, readChecks, response, err)
	}
	for i, check := range checks {
		checks[i].Job = jobs[c.jobPage(check.URL)]
	}
	return checks, nil
}

// latest returns the newest status of each name, in the order of their names.
func latest(statuses []sdk.Status) []sdk.Status {
	slices.SortFunc(statuses, func(a, b sdk.Status) int {
		return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(b.ID, a.ID))
	})
	return slices.CompactFunc(statuses, func(a, b sdk.Status) bool { return a.Context == b.Context })
}

// absolute completes the address in a status, which Gitea Actions gives without its host.
func (c *client) absolute(address string) string {
	site, err := url.Parse(c.URL)
	if err != nil || !strings.HasPrefix(address, "/") {
		return address
	}
	return site.Scheme + "://" + site.Host + address
}

// jobPage returns what names a job of Gitea Actions in the address of its page, or "" for another
// address. The host is not compared, since a site may call itself by another name than crux does.
func (c *client) jobPage(address string) string {
	_, page, _ := strings.Cut(strings.ToLower(address), strings.ToLower(c.path())+"/actions/runs/")
	return page
}

// jobs returns the ids of the jobs that have run on a commit, by their jobPage.
func (c *client) jobs(ctx context.Context, commit string) (map[string]int64, *sdk.Response, error) {
	api := c.api(ctx)
	runID := func(run *sdk.ActionWorkflowRun) int64 { return run.ID }
	runs, response, err := list(everything, runID, func(page sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
		runs, response, err := api.ListRepoActionRuns(c.Owner, c.Name, sdk.ListRepoActionRunsOptions{ListOptions: page, HeadSHA: commit})
		if err != nil {
			return nil, response, err
		}
		return runs.WorkflowRuns, response, nil
	})
	if err != nil {
		return nil, response, err
	}
	ids := map[string]int64{}
	jobID := func(job *sdk.ActionWorkflowJob) int64 { return job.ID }
	for _, run := range runs {
		jobs, response, err := list(everything, jobID, func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
			jobs, response, err := api.ListRepoActionRunJobs(c.Owner, c.Name, run.ID, sdk.ListRepoActionJobsOptions{ListOptions: page})
			if err != nil {
				return nil, response, err
			}
			return jobs.Jobs, response, nil
		})
		if err != nil {
			return nil, response, err
		}
		for _, job := range jobs {
			if page := c.jobPage(job.HTMLURL); page != "" {
				ids[page] = job.ID
			}
		}
	}
	return ids, nil, nil
}

// Log asks only the API. A check's own address may be anywhere, and is never fetched.
func (c *client) Log(ctx context.Context, check forge.Check) (string, error) {
	if check.Job == 0 {
		return "", nil
	}
	// The SDK would hold all of the log in memory.
	response, err := c.open(ctx, fmt.Sprintf("/api/v1/repos%s/actions/jobs/%d/logs", c.path(), check.Job), c.token)
	if isRefused(response) {
		return "", nil
	}
	if err != nil {
		return "", c.failed(ctx, readChecks, response, err)
	}
	defer response.Body.Close()
	log, err := tail(response.Body, forge.MaxLogBytes)
	if err != nil {
		return "", c.failed(ctx, readChecks, nil, err)
	}
	return log, nil
}

// tail returns the last size bytes that a reader has.
func tail(r io.Reader, size int) (string, error) {
	var kept []byte
	for {
		more, err := io.ReadAll(io.LimitReader(r, int64(size)))
		if err != nil || len(more) == 0 {
			return string(kept), err
		}
		kept = append(kept, more...)
		kept = kept[max(0, len(kept)-size):]
	}
}
