//go:build e2e

package forgetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"crux/internal/task/forge"
)

// actionsRunner speaks the protocol of Gitea's runners, and runs nothing.
type actionsRunner struct {
	repo        *giteaRepo
	UUID, Token string
}

func newActionsRunner(r *giteaRepo) *actionsRunner {
	var registration struct{ Token string }
	r.call(giteaAdmin, "POST", "/actions/runners/registration-token", nil, &registration)
	runner := &actionsRunner{repo: r}
	runner.call("Register", fields{"name": "test", "token": registration.Token, "labels": []string{"linux"}}, &struct{ Runner *actionsRunner }{runner})
	return runner
}

func (a *actionsRunner) call(method string, message fields, result any) {
	a.repo.t.Helper()
	body, err := json.Marshal(message)
	a.repo.must(err)
	request, err := http.NewRequest("POST", a.repo.server.url+"/api/actions/runner.v1.RunnerService/"+method, bytes.NewReader(body))
	a.repo.must(err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Runner-Uuid", a.UUID)
	request.Header.Set("X-Runner-Token", a.Token)
	response, err := a.repo.server.client.Do(request)
	a.repo.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	a.repo.must(err)
	if response.StatusCode != http.StatusOK {
		a.repo.t.Fatalf("%s: %s: %s", method, response.Status, answer)
	}
	a.repo.must(json.Unmarshal(answer, result))
}

// failNext takes a job, and fails it after a log that is too long to keep. Its last line names the job.
func (a *actionsRunner) failNext() {
	var fetched struct {
		Task struct {
			ID      string
			Context struct{ Job string }
		}
	}
	a.repo.must(poll(func() error {
		a.call("FetchTask", fields{}, &fetched)
		if fetched.Task.ID == "" {
			return errors.New("no job came")
		}
		return nil
	}))
	const when = "2026-01-01T00:00:00Z"
	var rows []fields
	for range forge.MaxLogBytes / 1000 {
		rows = append(rows, fields{"time": when, "content": strings.Repeat(".", 1000)})
	}
	rows = append(rows, fields{"time": when, "content": "FAIL: " + fetched.Task.Context.Job})
	a.call("UpdateLog", fields{"taskId": fetched.Task.ID, "rows": rows, "noMore": true}, new(any))
	a.call("UpdateTask", fields{"state": fields{"id": fetched.Task.ID, "result": "RESULT_FAILURE", "stoppedAt": when}}, new(any))
}

func TestGiteaActions(t *testing.T) {
	f, r := giteaFixture(t)
	const workflow = `name: CI
on: push
jobs:
  lint: {runs-on: linux, steps: [run: make lint]}
  test: {runs-on: linux, steps: [run: make test]}
`
	commit := f.push(branch{"crux/t1", ".gitea/workflows/ci.yml", workflow}).commit("crux/t1")
	runner := newActionsRunner(r)
	runner.failNext()
	runner.failNext()

	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		t.Errorf("the address of a status was fetched: %s", request.URL)
	}))
	defer elsewhere.Close()
	r.call(Colleague, "POST", "/statuses/"+commit, fields{"context": "other", "state": "failure", "target_url": elsewhere.URL + "/log"}, nil)

	expectLogs := func(who string, client forge.Forge, found bool) {
		f.client = client
		failed := f.failed(commit)
		f.equal(who+": failed checks", len(failed), 3)
		for name, check := range failed {
			log, err := client.Log(t.Context(), check)
			f.must(err)
			job, isJob := map[string]string{"CI / lint (push)": "lint", "CI / test (push)": "test"}[name]
			if !isJob || !found {
				f.equal(who+": the log of "+name, log, "")
			} else if len(log) != forge.MaxLogBytes || !strings.HasSuffix(log, "FAIL: "+job+"\n") || !strings.HasPrefix(check.URL, "http://") {
				t.Errorf("%s: %+v has a log of %d bytes, which ends in %q", who, check, len(log), log[max(0, len(log)-40):])
			}
		}
	}
	withoutJobs := r.clientBehind(func(w http.ResponseWriter, request *http.Request) bool {
		lacks := strings.HasPrefix(request.URL.Path, "/api/") && strings.Contains(request.URL.Path, "/actions/")
		if lacks {
			http.NotFound(w, request)
		}
		return lacks
	})
	expectLogs("a writer", r.Client(), true)
	expectLogs("where the API has no jobs", withoutJobs, true)

	r.call(giteaAdmin, "PATCH", "", fields{"private": true}, nil)
	expectLogs("private, for an owner", r.clientOf(giteaAdmin, "read:repository"), true)
	expectLogs("private, where the API has no jobs", withoutJobs, false)
	var listed struct {
		Runs []struct{ ID int } `json:"workflow_runs"`
	}
	r.call(giteaAdmin, "GET", "/actions/runs", nil, &listed)
	expectLogs("private, where an address has the run's id", r.clientBehind(func(_ http.ResponseWriter, request *http.Request) bool {
		request.URL.Path = strings.Replace(request.URL.Path, "/runs/1/", fmt.Sprintf("/runs/%d/", listed.Runs[0].ID), 1)
		return false
	}), true)
}
