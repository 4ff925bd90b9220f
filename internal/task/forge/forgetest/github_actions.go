package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func (g *GitHub) jobsOf(suite int64) []ghCheckRun {
	return slices.DeleteFunc(g.latestRuns(), func(run ghCheckRun) bool { return run.suite() != suite })
}

func (g *GitHub) listWorkflowRuns(call ghCall) (int, any) {
	commit := call.URL.Query().Get("head_sha")
	var items []ghObject
	seen := map[int64]bool{}
	for _, job := range g.runs {
		if job.Workflow == "" || seen[job.suite()] || commit != "" && job.commit != commit {
			continue
		}
		seen[job.suite()] = true
		address := g.apiURL("/actions/runs/%d", job.suite())
		items = append(items, ghWith(ghNode(job.suite()),
			ghObject{"workflow_id": ghNumber(job.Workflow), "check_suite_id": job.suite(), "event": "pull_request", "run_number": job.Trigger + 1},
			ghObject{"url": address, "head_sha": job.commit, "display_title": job.Workflow, "path": ".github/workflows/" + job.Workflow + ".yml"},
			ghProgress(ghOverall(g.jobsOf(job.suite()))),
			ghURLs(address, "artifacts cancel check_suite html jobs logs rerun workflow"),
			ghAll(g.repositoryJSON(ghOwner), "repository head_repository"),
			ghAll(job.at, "created_at updated_at"),
			ghAll(nil, "head_branch head_commit pull_requests")))
	}
	slices.Reverse(items)
	return http.StatusOK, ghObject{"total_count": len(items), "workflow_runs": ghPage(call, items)}
}

// ghOverall returns the conclusion of a workflow's run.
func ghOverall(jobs []ghCheckRun) string {
	for _, conclusion := range []string{"", "failure", "timed_out", "cancelled"} {
		if slices.ContainsFunc(jobs, func(job ghCheckRun) bool { return job.Conclusion == conclusion }) {
			return conclusion
		}
	}
	return "success"
}

func (g *GitHub) listJobs(call ghCall) (int, any) {
	suite, _ := strconv.ParseInt(call.PathValue("id"), 10, 64)
	var items []ghObject
	for _, job := range slices.Backward(g.jobsOf(suite)) {
		step := ghWith(ghObject{"name": "Run " + job.Name, "number": 1}, ghProgress(job.Conclusion))
		items = append(items, ghWith(g.runJSON(job),
			ghObject{"run_id": suite, "workflow_name": job.Workflow, "steps": []ghObject{step}, "labels": []string{}, "created_at": job.at},
			ghObject{"url": g.apiURL("/actions/jobs/%d", job.id), "run_url": g.apiURL("/actions/runs/%d", suite), "check_run_url": g.apiURL("/check-runs/%d", job.id)},
			ghAll(nil, "head_branch runner_id runner_name runner_group_id runner_group_name")))
	}
	return http.StatusOK, ghObject{"total_count": len(items), "jobs": ghPage(call, items)}
}

func (g *GitHub) getLog(call ghCall) (int, any) {
	job, ok := g.calledRun(call.PathValue("id"))
	switch {
	case !ok || job.Workflow == "":
		return ghNotFound()
	case job.Log == "":
		return ghRefusal(http.StatusGone, "Server Error")
	}
	call.answer.Set("Location", fmt.Sprintf("%s/job-logs.txt?job=%d&sig=signed", g.storage.URL, job.id))
	return http.StatusFound, nil
}

// serveLog is the storage to which a request for a log is redirected.
func (g *GitHub) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		g.t.Error("the token was sent to the storage of logs")
	}
	g.mu.Lock()
	job, _ := g.calledRun(r.URL.Query().Get("job"))
	g.mu.Unlock()
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprint(w, "\uFEFF")
	for line := range strings.Lines(job.Log) {
		fmt.Fprint(w, job.at.Format("2006-01-02T15:04:05.0000000Z "), line)
	}
}
