package forgetest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ghGitEnv keeps the machine's settings out of the mock's git.
var ghGitEnv = []string{
	"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
	"GIT_AUTHOR_NAME=" + Colleague, "GIT_AUTHOR_EMAIL=" + Colleague + "@example.com",
	"GIT_COMMITTER_NAME=GitHub", "GIT_COMMITTER_EMAIL=noreply@example.com",
}

// tryGit runs git in the repository, and returns its output without the last newline.
func (g *GitHub) tryGit(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = g.dir
	cmd.Env = ghGitEnv
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// git fails the test without ending it, since it also runs in the server's goroutines.
func (g *GitHub) git(args ...string) string {
	out, err := g.tryGit(args...)
	if err != nil {
		g.t.Error(err)
	}
	return out
}

// contains reports whether a commit is in the history of another.
func (g *GitHub) contains(tip, commit string) bool {
	_, err := g.tryGit("merge-base", "--is-ancestor", commit, tip)
	return err == nil
}

// Protect implements Repo.
func (g *GitHub) Protect(pattern string) {
	defer g.lock()()
	g.protected = append(g.protected, pattern)
}

func (g *GitHub) serveGit(w http.ResponseWriter, r *http.Request) {
	path, ok := strings.CutPrefix(r.URL.Path, "/"+ghFullName)
	path = strings.TrimPrefix(path, ".git")
	if !ok || !strings.HasPrefix(path, "/") {
		http.Error(w, "Repository not found.", http.StatusNotFound)
		return
	}
	// net/http/cgi takes no chunked body, which is how git sends a large one.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r = r.Clone(r.Context())
	r.URL.Path = path
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil

	defer g.lock()()
	pushes := path == "/git-receive-pack"
	if !g.admitToGit(w, r, pushes || r.URL.Query().Get("service") == "git-receive-pack") {
		return
	}
	if pushes && g.refusePush(w, ghPushedRefs(body)) {
		return
	}
	g.httpBackend(w, r)
	if pushes {
		g.followBranches()
	}
}

// admitToGit checks the token, which git must send as the password or the name of Basic authentication.
func (g *GitHub) admitToGit(w http.ResponseWriter, r *http.Request, toPush bool) bool {
	if !toPush && r.Header.Get("Authorization") == "" {
		return true
	}
	name, password, _ := r.BasicAuth()
	who, known := g.owner(password)
	if !known {
		who, known = g.owner(name)
	}
	switch {
	case !known:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token. Password authentication is not supported for Git operations.", http.StatusUnauthorized)
		return false
	case toPush && !g.mayPush(who):
		http.Error(w, "Permission to "+ghFullName+".git denied to "+who+".", http.StatusForbidden)
		return false
	}
	return true
}

func (g *GitHub) httpBackend(w http.ResponseWriter, r *http.Request) {
	git, err := exec.LookPath("git")
	if err != nil {
		g.t.Error(err)
		return
	}
	backend := cgi.Handler{
		Path: git,
		Args: []string{
			"-c", "http.receivePack", "-c", "receive.hideRefs=refs/pull/", "-c", "receive.autoGC=false",
			"-c", "uploadpack.allowAnySHA1InWant", "-c", "uploadpack.allowFilter", "http-backend",
		},
		Dir:    g.dir,
		Env:    slices.Concat(ghGitEnv, []string{"GIT_PROJECT_ROOT=" + g.dir, "GIT_HTTP_EXPORT_ALL=1"}),
		Stderr: io.Discard,
	}
	backend.ServeHTTP(w, r)
}

// ghPushedRefs returns the refs in the packets, each "OLD NEW REF", with which a push starts.
func ghPushedRefs(body []byte) []string {
	var refs []string
	for len(body) >= 4 {
		size, err := strconv.ParseUint(string(body[:4]), 16, 16)
		if err != nil || size <= 4 || int(size) > len(body) {
			break
		}
		command, _, _ := strings.Cut(string(body[4:size]), "\x00")
		if words := strings.Fields(command); len(words) == 3 {
			refs = append(refs, words[2])
		}
		body = body[size:]
	}
	return refs
}

// refusePush answers a push to a protected branch in GitHub's words, which a hook could not choose. A new
// branch is refused by a ruleset, and one that exists by the older kind of protection.
func (g *GitHub) refusePush(w http.ResponseWriter, refs []string) bool {
	i := slices.IndexFunc(refs, func(ref string) bool {
		return slices.ContainsFunc(g.protected, func(pattern string) bool { return doublestar.MatchUnvalidated("refs/heads/"+pattern, ref) })
	})
	if i < 0 {
		return false
	}
	message := "error: GH013: Repository rule violations found for " + refs[i] + ".\n\n- Cannot create ref due to creations being restricted.\n\n"
	reason := "push declined due to repository rule violations"
	if g.branches[strings.TrimPrefix(refs[i], "refs/heads/")] != "" {
		message = "error: GH006: Protected branch update failed for " + refs[i] + ".\n\n- Changes must be made through a pull request.\n"
		reason = "protected branch hook declined"
	}
	packet := func(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }
	report := packet("unpack ok\n")
	for _, ref := range refs {
		report += packet("ng " + ref + " " + reason + "\n")
	}
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	// Band 2 is for people, and band 1 for git.
	fmt.Fprint(w, packet("\x02"+message), packet("\x01"+report+"0000"), "0000")
	return true
}

// followBranches brings the open pull requests up to date with the branches.
func (g *GitHub) followBranches() {
	g.branches = map[string]string{}
	for line := range strings.Lines(g.git("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		g.branches[name] = commit
	}
	for _, issue := range g.issues {
		if issue.followsBranch() {
			g.follow(issue)
		}
	}
}

func (g *GitHub) follow(issue *ghIssue) {
	pull := issue.pull
	head := g.branches[pull.branch]
	base := g.branches[pull.base]
	if head == "" || base == "" {
		issue.closed = g.tick()
		return
	}
	if head == pull.head && base == pull.baseCommit {
		return
	}
	headMoved := head != pull.head
	pull.head = head
	pull.baseCommit = base
	pull.asked = false
	pull.trial = nil
	if headMoved {
		g.git("update-ref", fmt.Sprintf("refs/pull/%d/head", issue.number), head)
	}
	switch {
	case !g.contains(base, head):
	case headMoved:
		// A push has left it without commits.
		issue.closed = g.tick()
	default:
		g.markMerged(issue, base, "")
	}
}
