package forgetest

import (
	"net/http"
	"slices"
	"strconv"
)

// CheckRun is a check run on GitHub.
type CheckRun struct {
	Name string
	// Conclusion is such as success, failure, timed_out or cancelled, or "" while it runs.
	Conclusion           string
	Title, Summary, Text string
	Annotations          []Annotation
	// Workflow makes it a job of Actions, with a Log, which has expired if it is "". Any other check run is an app's.
	Workflow, Log string
	// Trigger counts the events that have started checks on the commit. Those of a later one replace the earlier,
	// but GitHub goes on listing both. A rerun has the same Trigger.
	Trigger int
}

// Annotation is what a check run says of a line. Level is failure, warning or notice.
type Annotation struct {
	Level, Path string
	Line        int
	Message     string
}

type ghCheckRun struct {
	ghAct
	CheckRun
	commit string
}

// suite returns the number of its check suite, which is also that of its workflow's run.
func (run ghCheckRun) suite() int64 {
	return ghNumber(run.commit+run.Workflow)*100 + int64(run.Trigger)
}

type ghStatus struct {
	ghAct
	commit, name, state, summary string
}

// SetStatus implements Repo.
func (g *GitHub) SetStatus(commit, name, state, summary string) {
	defer g.lock()()
	g.statuses = slices.DeleteFunc(g.statuses, func(s ghStatus) bool { return s.commit == commit && s.name == name })
	g.statuses = append(g.statuses, ghStatus{g.act(Colleague), commit, name, state, summary})
}

// AddCheckRun reports a check run on a commit.
func (g *GitHub) AddCheckRun(commit string, run CheckRun) {
	defer g.lock()()
	g.runs = append(g.runs, ghCheckRun{g.act(Colleague), run, commit})
}

func (g *GitHub) getStatus(call ghCall) (int, any) {
	commit := call.PathValue("ref")
	var items []ghObject
	var states []string
	for _, s := range g.statuses {
		if s.commit != commit {
			continue
		}
		states = append(states, s.state)
		items = append(items, ghWith(ghNode(s.id),
			ghObject{"context": s.name, "state": s.state, "description": ghOrNull(s.summary), "avatar_url": nil},
			ghObject{"target_url": g.site.URL + "/ci/" + strconv.FormatInt(s.id, 10), "url": g.apiURL("/statuses/%s", commit)},
			ghAll(s.at, "created_at updated_at")))
	}
	state := "success"
	if slices.Contains(states, "failure") || slices.Contains(states, "error") {
		state = "failure"
	} else if states == nil || slices.Contains(states, "pending") {
		state = "pending"
	}
	return http.StatusOK, ghObject{
		"state": state, "sha": commit, "total_count": len(items), "statuses": ghPage(call, items), "repository": g.repositoryJSON(ghOwner),
		"commit_url": g.apiURL("/commits/%s", commit), "url": g.apiURL("/commits/%s/status", commit),
	}
}

// latestRuns returns, newest first, the check runs that no rerun has replaced.
func (g *GitHub) latestRuns() []ghCheckRun {
	var latest []ghCheckRun
	for _, run := range slices.Backward(g.runs) {
		if !slices.ContainsFunc(latest, func(later ghCheckRun) bool { return later.suite() == run.suite() && later.Name == run.Name }) {
			latest = append(latest, run)
		}
	}
	return latest
}

// calledRun returns the check run or the job that a call names.
func (g *GitHub) calledRun(id string) (ghCheckRun, bool) {
	i := slices.IndexFunc(g.runs, func(run ghCheckRun) bool { return strconv.FormatInt(run.id, 10) == id })
	if i < 0 {
		return ghCheckRun{}, false
	}
	return g.runs[i], true
}

func (g *GitHub) listCheckRuns(call ghCall) (int, any) {
	var items []ghObject
	for _, run := range g.latestRuns() {
		if run.commit != call.PathValue("ref") {
			continue
		}
		app := "github-actions"
		if run.Workflow == "" {
			app = "other-ci"
		}
		address := g.apiURL("/check-runs/%d", run.id)
		output := ghObject{
			"title": ghOrNull(run.Title), "summary": ghOrNull(run.Summary), "text": ghOrNull(run.Text),
			"annotations_count": len(run.Annotations), "annotations_url": address + "/annotations",
		}
		items = append(items, ghWith(g.runJSON(run),
			ghObject{"url": address, "output": output, "app": g.appJSON(app), "check_suite": ghObject{"id": run.suite()}, "pull_requests": []any{}},
			ghAll(nil, "details_url external_id")))
	}
	return http.StatusOK, ghObject{"total_count": len(items), "check_runs": ghPage(call, items)}
}

// runJSON returns the fields that a check run and a job have in common.
func (g *GitHub) runJSON(run ghCheckRun) ghObject {
	answer := ghWith(ghNode(run.id),
		ghObject{"name": run.Name, "head_sha": run.commit, "html_url": g.pageURL("/runs/%d", run.id), "started_at": run.at, "completed_at": nil},
		ghProgress(run.Conclusion))
	if run.Conclusion != "" {
		answer["completed_at"] = run.at
	}
	return answer
}

func ghProgress(conclusion string) ghObject {
	if conclusion == "" {
		return ghObject{"status": "in_progress", "conclusion": nil}
	}
	return ghObject{"status": "completed", "conclusion": conclusion}
}

func (g *GitHub) listAnnotations(call ghCall) (int, any) {
	run, ok := g.calledRun(call.PathValue("id"))
	if !ok {
		return ghNotFound()
	}
	var items []ghObject
	for _, a := range run.Annotations {
		items = append(items, ghWith(
			ghObject{"annotation_level": a.Level, "path": a.Path, "message": a.Message, "blob_href": g.pageURL("/blob/%s/%s", run.commit, a.Path)},
			ghAll(a.Line, "start_line end_line"),
			ghAll(nil, "start_column end_column title raw_details")))
	}
	return http.StatusOK, ghPage(call, items)
}
