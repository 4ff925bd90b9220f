//go:build e2e

package github_test

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"crux/internal/task/forge/forgetest"
)

// descriptions is where `make tools` installs GitHub's own descriptions of its APIs.
const descriptions = "../../../../.tools/github-api/node_modules/@octokit/"

// exchange is a request to the mock, and its answer.
type exchange struct {
	request *http.Request
	sent    []byte
	answer  *httptest.ResponseRecorder
}

// description is what GitHub publishes of its APIs.
type description struct {
	rest    []*restDescription
	graphQL graphQLDescription
}

var loadDescription = sync.OnceValues(func() (description, error) {
	dotCom, dotComErr := loadREST("api.github.com")
	oldestServer, serverErr := loadREST("ghes-3.17")
	graphQL, graphQLErr := loadGraphQL()
	return description{[]*restDescription{dotCom, oldestServer}, graphQL}, errors.Join(dotComErr, serverErr, graphQLErr)
})

func mustDescription(t testing.TB) description {
	d, err := loadDescription()
	if err != nil {
		t.Fatalf("%v\n`make tools` installs GitHub's descriptions", err)
	}
	return d
}

func (d description) check(e exchange) error {
	if e.request.URL.Path == "/api/graphql" {
		return d.graphQL.check(e)
	}
	var errs []error
	for _, rest := range d.rest {
		errs = append(errs, rest.check(e))
	}
	return errors.Join(errs...)
}

// With this, every test of the package also checks the client's requests and the mock's answers.
func init() {
	checkAgainstDescription = func(t testing.TB, mock *forgetest.GitHub) {
		d := mustDescription(t)
		watch(mock, func(e exchange) {
			if err := d.check(e); err != nil {
				t.Errorf("%s %s: %.1500v", e.request.Method, e.request.URL, err)
			}
		})
	}
}

// watch shows each exchange to a function, before the client gets the answer.
func watch(mock *forgetest.GitHub, see func(exchange)) {
	mock.Use(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			sent, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(sent))
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			see(exchange{r, sent, answer})
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = w.Write(answer.Body.Bytes())
		})
	})
}

// This spoils real exchanges in one place each, to show that the check can fail.
func TestTheDescriptionFindsFaults(t *testing.T) {
	s := newSite(t)
	var mu sync.Mutex
	seen := map[string]exchange{}
	watch(s.GitHub, func(e exchange) {
		mu.Lock()
		defer mu.Unlock()
		seen[e.request.Method+" "+path.Base(e.request.URL.Path)] = e
	})
	s.propose("t1", "main", "")
	s.Label(s.OpenIssue(stranger, "A crash", "It fails."), "crux")
	_, err := s.client.Issues(t.Context(), "crux")
	s.must(err)
	mu.Lock()
	defer mu.Unlock()

	for _, fault := range []struct{ exchange, right, wrong, want string }{
		{"GET issues", "/issues?", "/tickets?", "not among"},
		{"GET issues", "state=open", "state=opened", "allowed values"},
		{"GET issues", "labels=", "label=", "no parameter label"},
		{"GET issues", `"number":2`, `"number":"2"`, "number"},
		{"GET issues", `"locked":false,`, ``, "locked"},
		{"GET issues", `"body":"It`, `"text":"It`, "text"},
		{"POST pulls", `"head":"t1"`, `"branch":"t1"`, "request body"},
		{"POST pulls", `"mergeable":null`, `"mergeable":"unknown"`, "mergeable"},
		{"POST graphql", "userContentEdits", "contentEdits", "contentEdits"},
		{"POST graphql", `"number":2`, `"number":true`, "number"},
		{"POST graphql", `"body":"It fails."`, `"body":null`, "body"},
		{"POST graphql", `"lastEditedAt":null`, `"editedAt":null`, "lastEditedAt"},
	} {
		e := seen[fault.exchange]
		spoil := strings.NewReplacer(fault.right, fault.wrong).Replace
		request := httptest.NewRequest(e.request.Method, spoil(e.request.URL.String()), nil)
		request.Header = e.request.Header
		answer := *e.answer
		answer.Body = bytes.NewBufferString(spoil(e.answer.Body.String()))
		err := mustDescription(t).check(exchange{request, []byte(spoil(string(e.sent))), &answer})
		if err == nil || !strings.Contains(err.Error(), fault.want) {
			t.Errorf("%s with %s: got %.300v", fault.exchange, fault.wrong, err)
		}
	}
}
