package gitea

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"crux/internal/task/forge"
)

// jobPage is the numbers in the address of a job's page. They are the ids of the run and the job
// from Gitea 1.26 on, and before that only their places in the repository and in the run.
type jobPage struct{ run, job int64 }

const jobPagePath = "/actions/runs/%d/jobs/%d"

// parseJobPage reports whether an address is that of a job of Gitea Actions in this repository. The host
// is not compared, since a site may call itself by another name than crux does.
func (c *client) parseJobPage(address string) (jobPage, bool) {
	var page jobPage
	_, rest, _ := strings.Cut(strings.ToLower(address), strings.ToLower(c.path())+"/actions/")
	_, err := fmt.Sscanf("/actions/"+rest, jobPagePath, &page.run, &page.job)
	return page, err == nil
}

// findJobs sets Job in the checks that are jobs of Gitea Actions, as far as the API lists those.
func (c *client) findJobs(ctx context.Context, commit string, checks []forge.Check) error {
	byPage := map[jobPage]*forge.Check{}
	var named []int64
	for i, check := range checks {
		if page, ok := c.parseJobPage(check.URL); ok {
			byPage[page] = &checks[i]
			named = append(named, page.run)
		}
	}
	if len(byPage) == 0 {
		return nil
	}
	runs, response, err := c.runs(ctx, commit)
	if isRefused(response) {
		// Only an owner may list the runs.
		runs = named
	} else if err != nil {
		return c.failed(ctx, readChecks, response, err)
	}
	slices.Sort(runs)
	for _, run := range slices.Compact(runs) {
		jobs, response, err := c.jobs(ctx, run)
		if err != nil && !isRefused(response) {
			return c.failed(ctx, readChecks, response, err)
		}
		for _, job := range jobs {
			if page, ok := c.parseJobPage(job.HTMLURL); ok && byPage[page] != nil {
				byPage[page].Job = job.ID
			}
		}
	}
	return nil
}

// runs returns the ids of the runs of workflows on a commit.
func (c *client) runs(ctx context.Context, commit string) ([]int64, *sdk.Response, error) {
	id := func(id int64) int64 { return id }
	return list(everything, id, func(page sdk.ListOptions) ([]int64, *sdk.Response, error) {
		runs, response, err := c.api(ctx).ListRepoActionRuns(c.Owner, c.Name, sdk.ListRepoActionRunsOptions{ListOptions: page, HeadSHA: commit})
		if err != nil {
			return nil, response, err
		}
		var ids []int64
		for _, run := range runs.WorkflowRuns {
			ids = append(ids, run.ID)
		}
		return ids, response, nil
	})
}

func (c *client) jobs(ctx context.Context, run int64) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
	id := func(job *sdk.ActionWorkflowJob) int64 { return job.ID }
	return list(everything, id, func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
		jobs, response, err := c.api(ctx).ListRepoActionRunJobs(c.Owner, c.Name, run, sdk.ListRepoActionJobsOptions{ListOptions: page})
		if err != nil {
			return nil, response, err
		}
		return jobs.Jobs, response, nil
	})
}

// Log asks only the site itself. A check's own address may be anywhere, and is never fetched.
func (c *client) Log(ctx context.Context, check forge.Check) (string, error) {
	if check.Job != 0 {
		return c.log(ctx, fmt.Sprintf("/api/v1/repos%s/actions/jobs/%d/logs", c.path(), check.Job), c.token)
	}
	// The download on a job's page takes no token, so it serves only a public repository.
	if page, ok := c.parseJobPage(check.URL); ok {
		return c.log(ctx, c.path()+fmt.Sprintf(jobPagePath, page.run, page.job)+"/logs", "")
	}
	return "", nil
}

// log returns the end of the log at a path. The SDK would hold all of it in memory.
func (c *client) log(ctx context.Context, path, token string) (string, error) {
	response, err := c.open(ctx, path, token)
	if isRefused(response) || token == "" && status(response) == http.StatusUnauthorized {
		return "", nil
	}
	if err != nil {
		return "", c.failed(ctx, readChecks, response, err)
	}
	defer response.Body.Close()
	// A site that is all private sends its sign-in page.
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return "", nil
	}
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
