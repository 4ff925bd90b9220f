package github_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"crux/internal/task/forge"
	"crux/internal/task/forge/forgetest"
)

const commit = "0123456789abcdef0123456789abcdef01234567"

func names(checks []forge.Check) string {
	var names []string
	for _, check := range checks {
		names = append(names, check.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (s *site) log(check forge.Check) string {
	s.t.Helper()
	log, err := s.client.Log(s.t.Context(), check)
	s.must(err)
	return log
}

func TestOnlyFailuresCount(t *testing.T) {
	s := newSite(t)
	for _, conclusion := range []string{"failure", "timed_out", "", "success", "neutral", "cancelled", "skipped", "action_required"} {
		s.AddCheckRun(commit, forgetest.CheckRun{Name: conclusion, Conclusion: conclusion})
	}
	for i := range forgetest.GitHubPageSize {
		s.AddCheckRun(commit, forgetest.CheckRun{Name: fmt.Sprint("shard ", i), Conclusion: "success"})
	}
	s.equal("failed", names(s.failed(commit)), "failure timed_out")
}

func TestOnlyTheLatestRunOfACheckCounts(t *testing.T) {
	for _, denied := range []string{"nothing", "checks"} {
		t.Run("denied "+denied, func(t *testing.T) {
			s := newSite(t)
			s.Deny(denied)
			job := func(workflow, name, conclusion string, trigger int) {
				s.AddCheckRun(commit, forgetest.CheckRun{Workflow: workflow, Name: name, Conclusion: conclusion, Trigger: trigger})
			}
			job("title", "style", "failure", 0)
			job("title", "style", "success", 1)
			job("server", "build", "failure", 0)
			job("web", "build", "success", 0)
			first := s.failed(commit)
			s.equal("after a new event, and beside a namesake in another workflow", names(first), "build")

			job("server", "build", "", 0)
			s.equal("during a rerun", names(s.failed(commit)), "")
			job("server", "build", "failure", 0)
			if again := s.failed(commit); names(again) != "build" || again[0].ID == first[0].ID {
				t.Errorf("after a rerun of %+v: got %+v", first, again)
			}
		})
	}
}

func TestWhatACheckSays(t *testing.T) {
	s := newSite(t)
	s.AddCheckRun(commit, forgetest.CheckRun{
		Name: "lint", Conclusion: "timed_out", Title: "2 problems", Summary: "See below.", Text: "Details.",
		Annotations: []forgetest.Annotation{
			{Level: "warning", Path: "b.go", Line: 9, Message: "old call"},
			{Level: "notice", Path: "b.go", Line: 1, Message: "hello"},
			{Level: "failure", Path: "a.go", Line: 3, Message: "unused x"},
			{Level: "failure", Path: ".github", Line: 80, Message: "Process completed with exit code 1."},
		},
	})
	s.AddCheckRun(commit, forgetest.CheckRun{Name: "wordy", Conclusion: "failure", Text: strings.Repeat("€", 20_000)})
	checks := s.failed(commit)
	s.equal("summary", checks[0].Summary,
		"It timed out.\n2 problems\na.go:3: unused x\nProcess completed with exit code 1.\nSee below.\nDetails.\nwarning: b.go:9: old call")
	s.equal("the log of an app's check", s.log(checks[0]), "")
	if long := checks[1].Summary; len(long) > 17<<10 || !utf8.ValidString(long) {
		t.Errorf("a long summary has %d bytes, or half a character", len(long))
	}
}

// The mock's storage fails the test if it is sent the token.
func TestTheLogOfAJob(t *testing.T) {
	s := newSite(t)
	log := strings.Repeat("ok  \tshop/cart\t0.01s\n", 30_000) + "FAIL\tshop/tax\n"
	s.AddCheckRun(commit, forgetest.CheckRun{Workflow: "ci", Name: "test", Conclusion: "failure", Log: log})
	s.AddCheckRun(commit, forgetest.CheckRun{Workflow: "ci", Name: "expired", Conclusion: "failure"})
	checks := s.failed(commit)
	if got := s.log(checks[0]); got != log[len(log)-forge.MaxLogBytes:] {
		t.Errorf("got %d bytes, which begin with %.80q", len(got), got)
	}
	s.equal("a log that has expired", s.log(checks[1]), "")

	s.intercept("/logs", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	_, err := s.client.Log(t.Context(), checks[0])
	s.equal("the fix for an outage", s.failure(err, "502").Fix, "")
}

func TestATokenReadsWhatItMay(t *testing.T) {
	s := newSite(t)
	s.SetStatus(commit, "deploy", "failure", "")
	s.AddCheckRun(commit, forgetest.CheckRun{Name: "coverage", Conclusion: "failure"})
	s.AddCheckRun(commit, forgetest.CheckRun{Workflow: "ci", Name: "test", Conclusion: "failure", Log: "FAIL\n"})
	all := s.failed(commit)
	s.equal("with every permission", names(all), "coverage deploy test")

	s.Deny("checks")
	checks := s.failed(commit)
	s.equal("as a fine-grained token", names(checks), "deploy test")
	s.equal("the job's id", checks[1].ID, all[2].ID)
	s.equal("its summary", checks[1].Summary, `The step "Run test" failed.`)
	s.equal("its log", s.log(checks[1]), "FAIL\n")

	s.Deny("actions")
	s.equal("without Actions", names(s.failed(commit)), "deploy")
	s.equal("a log that it may not read", s.log(checks[1]), "")
	spent := s.Spent()
	s.failed(commit)
	s.equal("the cost of another poll", s.Spent()-spent, 0)

	s.Deny("statuses")
	s.equal("with none", names(s.failed(commit)), "")
}
