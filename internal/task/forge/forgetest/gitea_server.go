package forgetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// giteaConfig makes a Gitea that calls no other host, and does at once what it would put off. Its
// arguments are its folder, its port and its page size. Its pages are small, so that a few items make several.
const giteaConfig = `RUN_MODE = prod
WORK_PATH = %[1]s
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
DOMAIN = 127.0.0.1
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[oauth2]
ENABLED = false
JWT_SIGNING_ALGORITHM = HS256
[api]
MAX_RESPONSE_ITEMS = %[3]d
DEFAULT_PAGING_NUM = %[3]d
[queue]
TYPE = channel
BATCH_LENGTH = 1
[queue.push_update]
TYPE = immediate
[indexer]
ISSUE_INDEXER_TYPE = db
[picture]
DISABLE_GRAVATAR = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[repository]
ROOT = %[1]s/repositories
[repository.signing]
SIGNING_KEY = none
[i18n]
LANGS = en-US
NAMES = English
[log]
LEVEL = Error
logger.router.MODE =
`

// giteaScript runs the program $1 on the socket that is open as descriptor 3. When its input
// ends, as it does however the test process ends, it kills Gitea and removes the folder $2.
// Gitea takes the socket for a sign of a restart, and so sends SIGTERM to its parent.
const giteaScript = `trap '' TERM
LISTEN_FDS=1 "$1" web --work-path "$2" --config "$2/app.ini" </dev/null &
exec 3<&-
read -r ended
kill -s KILL $!
wait
rm -rf "$2" || { sleep 1; rm -rf "$2"; }`

const (
	// giteaAdmin sets the site up. Nothing else is done in that name.
	giteaAdmin = "root"
	// giteaOwner is the organisation that has the repositories.
	giteaOwner = "acme"
	// giteaPassword is everybody's.
	giteaPassword = "only-for-tests"
	// giteaPageSize is the most that the server puts on a page.
	giteaPageSize = 5
)

var errNoGitea = errors.New("gitea is neither in .tools nor on PATH; `make tools` installs it")

// giteaServer is a running Gitea, with its people.
type giteaServer struct {
	url, dir string
	client   *http.Client
	tokens   map[string]string
	// lifeline is the input of giteaScript, which must stay open.
	lifeline io.Closer
}

// sharedGitea starts the one Gitea of this process, since a start takes seconds.
var sharedGitea = sync.OnceValues(func() (*giteaServer, error) {
	program, err := findGitea()
	if err != nil {
		return nil, err
	}
	s, err := startGitea(program)
	if err != nil {
		return nil, err
	}
	if err := s.addPeople(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, s.log())
	}
	return s, nil
})

// findGitea looks in the .tools of the working directory and its parents, and then on PATH.
func findGitea() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if program, err := exec.LookPath(filepath.Join(dir, ".tools", "gitea", "bin", "gitea")); err == nil {
			return program, nil
		}
	}
	if program, err := exec.LookPath("gitea"); err == nil {
		return program, nil
	}
	return "", errNoGitea
}

// startGitea hands Gitea a socket that already listens. So no other program can take the port
// first, and the first request waits until Gitea is ready.
func startGitea(program string) (*giteaServer, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return nil, err
	}
	defer socket.Close()

	dir, err := os.MkdirTemp("", "crux-gitea-")
	if err != nil {
		return nil, err
	}
	config := fmt.Sprintf(giteaConfig, dir, listener.Addr().(*net.TCPAddr).Port, giteaPageSize)
	if err := os.WriteFile(filepath.Join(dir, "app.ini"), []byte(config), 0o600); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, "log.txt"))
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command("/bin/sh", "-c", giteaScript, "sh", program, dir)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + os.Getenv("PATH"), "GOGC=400"}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{socket}
	// In a session of its own, the shell outlives a signal to the test's process group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &giteaServer{
		url:      "http://" + listener.Addr().String(),
		dir:      dir,
		client:   &http.Client{Timeout: 3 * time.Minute},
		tokens:   map[string]string{},
		lifeline: lifeline,
	}, nil
}

// addPeople makes the accounts, and the organisation. Colleague writes through a team of it.
func (s *giteaServer) addPeople() error {
	// The first to sign up is the site's administrator.
	for _, name := range []string{giteaAdmin, User, Colleague, Stranger} {
		if err := s.signUp(name); err != nil {
			return err
		}
	}
	if err := s.call(giteaAdmin, "POST", "/orgs", fields{"username": giteaOwner}, nil); err != nil {
		return err
	}
	var team struct{ ID int }
	units := fields{"repo.code": "write", "repo.issues": "write", "repo.pulls": "write", "repo.actions": "write"}
	err := s.call(giteaAdmin, "POST", "/orgs/"+giteaOwner+"/teams",
		fields{"name": "writers", "includes_all_repositories": true, "units_map": units}, &team)
	if err != nil {
		return err
	}
	return s.call(giteaAdmin, "PUT", fmt.Sprintf("/teams/%d/members/%s", team.ID, Colleague), nil, nil)
}

// signUp makes an account and its token. User's has only the scopes that the manual asks for.
func (s *giteaServer) signUp(name string) error {
	form := url.Values{"user_name": {name}, "email": {name + "@example.com"}, "password": {giteaPassword}, "retype": {giteaPassword}}
	response, err := s.client.PostForm(s.url+"/user/sign_up", form)
	if err != nil {
		return err
	}
	response.Body.Close()
	scopes := []string{"all"}
	if name == User {
		scopes = []string{"write:repository", "read:issue"}
	}
	s.tokens[name], err = s.newToken(name, "first", scopes)
	return err
}

func (s *giteaServer) newToken(who, name string, scopes []string) (string, error) {
	var token struct{ Sha1 string }
	err := s.call(who, "POST", "/users/"+who+"/tokens", fields{"name": name, "scopes": scopes}, &token)
	return token.Sha1, err
}

// fields is the JSON object of a request.
type fields = map[string]any

// call makes a request of the API as a person, and decodes the answer into result unless that is nil.
func (s *giteaServer) call(who, method, path string, body, result any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, s.url+"/api/v1"+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.SetBasicAuth(who, giteaPassword)
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s as %s: %s: %s", method, path, who, response.Status, answer)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(answer, result)
}

// submit signs a person in, and posts a form of the site's pages, for what the API cannot do.
func (s *giteaServer) submit(who, path string, form url.Values) error {
	jar, err := cookiejar.New(nil)
	if err != nil {
		return err
	}
	browser := &http.Client{Jar: jar, Timeout: s.client.Timeout}
	response, err := browser.PostForm(s.url+"/user/login", url.Values{"user_name": {who}, "password": {giteaPassword}})
	if err != nil {
		return err
	}
	response.Body.Close()
	for _, cookie := range jar.Cookies(response.Request.URL) {
		if cookie.Name == "_csrf" {
			form.Set("_csrf", cookie.Value)
		}
	}
	response, err = browser.PostForm(s.url+path, form)
	if err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Request.Method != http.MethodPost {
		return fmt.Errorf("POST %s as %s: %s at %s", path, who, response.Status, response.Request.URL)
	}
	return nil
}

// log returns the errors that Gitea has printed.
func (s *giteaServer) log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log.txt")) // it only adds to another error
	return string(text)
}
