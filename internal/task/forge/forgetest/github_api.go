package forgetest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ghObject is a JSON object.
type ghObject = map[string]any

// ghCall is a request to the API, with who makes it, and the headers of its answer.
type ghCall struct {
	*http.Request
	who    string
	answer http.Header
}

// A ghHandler runs under the lock, and returns a status and a body.
type ghHandler func(ghCall) (int, any)

func (g *GitHub) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(method, path, permission string, handler ghHandler) {
		mux.Handle(method+" /api/v3/repos/"+ghFullName+path, g.endpoint("core", permission, handler))
	}
	route("GET", "", "metadata", g.getRepository)
	route("GET", "/collaborators/{user}/permission", "metadata", g.getPermission)
	route("GET", "/pulls", "pull_requests", g.listPulls)
	route("POST", "/pulls", "pull_requests", g.createPull)
	route("GET", "/pulls/{number}", "pull_requests", g.withPull(g.getPull))
	route("PATCH", "/pulls/{number}", "pull_requests", g.withPull(g.updatePull))
	route("GET", "/pulls/{number}/reviews", "pull_requests", g.withPull(g.listReviews))
	route("GET", "/pulls/{number}/comments", "pull_requests", g.withPull(g.listLineComments))
	route("GET", "/issues", "issues", g.listIssues)
	route("GET", "/issues/{number}/comments", "", g.withIssue(g.listComments))
	route("GET", "/issues/{number}/events", "issues", g.withIssue(g.listEvents))
	route("GET", "/commits/{ref}/status", "statuses", g.getStatus)
	route("GET", "/commits/{ref}/check-runs", "checks", g.listCheckRuns)
	route("GET", "/check-runs/{id}/annotations", "checks", g.listAnnotations)
	route("GET", "/actions/runs", "actions", g.listWorkflowRuns)
	route("GET", "/actions/runs/{id}/jobs", "actions", g.listJobs)
	route("GET", "/actions/jobs/{id}/logs", "actions", g.getLog)
	mux.Handle("POST /api/graphql", g.endpoint("graphql", "", g.graphQL))
	mux.Handle("/", g.endpoint("core", "", func(ghCall) (int, any) { return ghNotFound() }))
	return mux
}

// endpoint adds what every endpoint does: tokens, permissions, ETags and the rate limit.
func (g *GitHub) endpoint(resource, permission string, handler ghHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer g.lock()()
		quota := g.quotas[resource]
		_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		who, known := g.owner(token)
		var status int
		var value any
		switch {
		case !known:
			status, value = ghRefusal(http.StatusUnauthorized, "Bad credentials")
		case quota.exhausted() && resource == "graphql":
			status, value = ghGraphQLError("RATE_LIMITED", "API rate limit exceeded for user ID 1.")
		case quota.exhausted():
			status, value = ghRefusal(http.StatusForbidden, "API rate limit exceeded for user ID 1.")
		case g.denied[permission]:
			status, value = ghRefusal(http.StatusForbidden, "Resource not accessible by personal access token")
		default:
			status, value = handler(ghCall{r, who, w.Header()})
		}
		body, err := json.Marshal(value)
		if err != nil {
			g.t.Error(err)
		}
		if r.Method == http.MethodGet && status == http.StatusOK {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
			w.Header().Set("ETag", etag)
			w.Header().Set("Cache-Control", "private, max-age=60, s-maxage=60")
			if r.Header.Get("If-None-Match") == etag {
				status = http.StatusNotModified
				w.Header().Del("Link")
			}
		}
		if known && status != http.StatusNotModified && !quota.exhausted() {
			quota.used++
		}
		quota.describe(w.Header(), resource)
		if status == http.StatusNotModified || value == nil {
			w.WriteHeader(status)
			return
		}
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}
}

// ghQuota is a rate limit, which all tokens share.
type ghQuota struct {
	limit, used int
	reset       time.Time
}

func newGHQuota() *ghQuota {
	return &ghQuota{limit: 5000, reset: time.Now().Add(time.Hour)}
}

func (q *ghQuota) exhausted() bool {
	return q.used >= q.limit
}

func (q *ghQuota) describe(header http.Header, resource string) {
	header.Set("X-RateLimit-Limit", strconv.Itoa(q.limit))
	header.Set("X-RateLimit-Used", strconv.Itoa(q.used))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(q.limit-q.used))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(q.reset.Unix(), 10))
	header.Set("X-RateLimit-Resource", resource)
}

// Spent returns how many requests have counted against a rate limit.
func (g *GitHub) Spent() int {
	defer g.lock()()
	return g.quotas["core"].used + g.quotas["graphql"].used
}

// Allow sets how many more requests the rate limit of a resource, core or graphql, allows in this hour.
func (g *GitHub) Allow(resource string, requests int) {
	defer g.lock()()
	g.quotas[resource].limit = g.quotas[resource].used + requests
}

// ghPage returns the page of a list that a call asks for, and links to the others.
func ghPage(call ghCall, items []ghObject) []ghObject {
	query := call.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size < 1 {
		size = 30
	}
	size = min(size, GitHubPageSize)
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(page, 1)
	var links []string
	link := func(rel string, page int) {
		query.Set("page", strconv.Itoa(page))
		links = append(links, fmt.Sprintf(`<http://%s%s?%s>; rel=%q`, call.Host, call.URL.Path, query.Encode(), rel))
	}
	if last := (len(items) + size - 1) / size; page < last {
		link("next", page+1)
		link("last", last)
	}
	if page > 1 {
		link("prev", page-1)
		link("first", 1)
	}
	if links != nil {
		call.answer.Set("Link", strings.Join(links, ", "))
	}
	return append([]ghObject{}, items[min((page-1)*size, len(items)):min(page*size, len(items))]...)
}

const ghDocs = "https://docs.github.com/rest"

func ghRefusal(status int, message string) (int, any) {
	return status, ghObject{"message": message, "documentation_url": ghDocs}
}

func ghNotFound() (int, any) {
	return ghRefusal(http.StatusNotFound, "Not Found")
}

// ghInvalid refuses a field of a pull request, with a reason if there is more to say than that.
func ghInvalid(field, reason string) (int, any) {
	detail := ghObject{"resource": "PullRequest", "field": field, "code": "invalid"}
	if reason != "" {
		detail = ghObject{"resource": "PullRequest", "code": "custom", "message": reason}
	}
	return http.StatusUnprocessableEntity, ghObject{"message": "Validation Failed", "errors": []ghObject{detail}, "documentation_url": ghDocs}
}

func (g *GitHub) getRepository(ghCall) (int, any) {
	return http.StatusOK, ghWith(g.repositoryJSON(ghOwner), ghObject{"network_count": 0, "subscribers_count": 0})
}

func (g *GitHub) getPermission(call ghCall) (int, any) {
	login := call.PathValue("user")
	if !g.mayPush(call.who) {
		return ghRefusal(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	role := cmp.Or(g.roles[login], "read")
	permission := map[string]string{"read": "read", "triage": "read", "write": "write", "maintain": "write", "admin": "admin"}[role]
	return http.StatusOK, ghObject{"permission": permission, "role_name": role, "user": ghWith(g.userJSON(login), ghObject{"role_name": role})}
}
