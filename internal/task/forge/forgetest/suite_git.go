package forgetest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"crux/internal/task/forge"
)

// clone is a local repository, from which a test pushes.
type clone struct {
	*fixture
	dir string
}

// branch is one commit on top of main, which sets the text of a file.
type branch struct{ name, file, text string }

// push makes main and the branches, in one push since each is slow.
func (f *fixture) push(branches ...branch) clone {
	f.Helper()
	c := clone{f, f.TempDir()}
	c.git("", "init", "-q", "--bare")
	var stream strings.Builder
	for i, b := range append([]branch{{"main", "README", "A shop.\n"}}, branches...) {
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Dana <dana@example.com> 1700000000 +0000\ndata <<END\nWrite %s\nEND\n", b.name, b.name)
		if i > 0 {
			stream.WriteString("from refs/heads/main\n")
		}
		fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", b.file, len(b.text), b.text)
	}
	c.git(stream.String(), "fast-import", "--quiet")
	c.git("", "push", "-q", f.repo.CloneURL(User), "main", "refs/heads/*:refs/heads/*")
	return c
}

func (c clone) git(input string, args ...string) string {
	c.Helper()
	cmd := exec.CommandContext(c.Context(), "git", args...)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("git %s: %v\n%s", args[0], err, output)
	}
	return strings.TrimSpace(string(output))
}

func (c clone) commit(branch string) string {
	c.Helper()
	return c.git("", "rev-parse", branch)
}

// remoteCommit returns the tip of a branch on the forge.
func (c clone) remoteCommit(branch string) string {
	c.Helper()
	commit, _, _ := strings.Cut(c.git("", "ls-remote", c.repo.CloneURL(""), "refs/heads/"+branch), "\t")
	return commit
}

func (f *fixture) create(branch string) forge.PullRequest {
	f.Helper()
	pull, err := f.client.Create(f.Context(), branch, forge.Draft{Title: "Merge " + branch, Base: "main"})
	f.must(err)
	return pull
}

// await returns a pull request once it meets a condition, since a forge checks for conflicts in its own time.
func (f *fixture) await(number int, condition func(forge.PullRequest) bool) forge.PullRequest {
	f.Helper()
	var pull forge.PullRequest
	f.must(poll(func() (err error) {
		pull, err = f.client.PullRequest(f.Context(), number)
		f.must(err)
		if !condition(pull) {
			return fmt.Errorf("the pull request is still %+v", pull)
		}
		return nil
	}))
	return pull
}

// poll repeats a check until it passes, or returns its last error. A forge does much in queues, and has no event for their end.
func poll(check func() error) error {
	deadline := time.Now().Add(2 * time.Minute)
	for {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
