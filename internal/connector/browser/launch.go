package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"crux/internal/proc"
)

const (
	portFlag    = "--remote-debugging-port"
	profileFlag = "--user-data-dir"
	// launchTimeout is how long a program may take to show its page.
	launchTimeout = time.Minute
)

// Spec describes a browser or an application to launch.
type Spec struct {
	Path, Dir string
	Args, Env []string
	// Mark is the value of proc.MarkVariable in Env, by which the program's processes are found.
	Mark string
	// PortFormat tells the program its debug port, which replaces the {} in it. The result
	// is the value of PortVariable, or if that is empty, an argument.
	PortVariable, PortFormat string
	BasePort, PortRange      int
	// URL is loaded in the page. Match picks an application's page, as in Attach.
	URL, Match string
	// Profile keeps the program's data in the owner's home. A browser's data is always kept there
	// unless Args name a folder, since a browser refuses a debug port for the user's default profile.
	Profile  bool
	Headless bool
}

// Launch starts a program with a debug port, and connects to its page.
func Launch(ctx context.Context, spec Spec, owner Owner) (*Page, error) {
	spec.Args = slices.Clone(spec.Args)
	if err := spec.addProfile(owner.Home); err != nil {
		return nil, err
	}
	port, claim, err := claimPort(spec.BasePort, spec.PortRange)
	if err != nil {
		return nil, err
	}
	defer claim.Close()
	if err := spec.addPort(port); err != nil {
		return nil, err
	}
	spec.addFlags()
	if spec.URL != "" && spec.Match == "" {
		spec.Match = ":" // every URL has one, and any page will do for loading another
	}
	started, err := startProgram(spec, port)
	if err != nil {
		return nil, err
	}
	var p *Page
	found, err := started.awaitPage(ctx, spec.Match)
	if err == nil {
		p, err = connect(ctx, found, owner)
	}
	if err != nil {
		started.close()
		return nil, err
	}
	p.program = started
	if spec.URL != "" {
		err = p.Navigate(ctx, spec.URL)
	} else if spec.Match != blankURL {
		_, err = p.callWithRetry(ctx, loadedScript, blankURL) // a page is listed under its URL while it is still blank
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// flag returns a flag's value in Args. As in Chromium, the last one counts.
func (s *Spec) flag(name string) (value string, given bool) {
	for _, arg := range s.Args {
		if before, after, _ := strings.Cut(arg, "="); before == name {
			value = after
			given = true
		}
	}
	return value, given
}

func (s *Spec) addProfile(home string) error {
	profile, given := s.flag(profileFlag)
	switch {
	case given:
	case !s.Profile && !isBrowser(s.Path):
		return nil
	case home == "":
		return errors.New("there is no folder for the browser's profile; set HOME or XDG_DATA_HOME to an absolute path")
	default:
		profile = filepath.Join(home, "profile")
		if err := os.MkdirAll(profile, 0o700); err != nil {
			return fmt.Errorf("make the browser's profile: %w", err)
		}
		s.Args = slices.Insert(s.Args, 0, profileFlag+"="+profile)
	}
	// A second browser on the same profile would only open a tab in the first.
	if socket, err := os.Readlink(filepath.Join(profile, "SingletonSocket")); err == nil {
		if pid, err := proc.ListenerPID(socket); err == nil {
			return fmt.Errorf("the profile %s is in use by process %d; close that browser first", profile, pid)
		}
	}
	return nil
}

func (s *Spec) addPort(port int) error {
	for _, name := range []string{portFlag, "--remote-debugging-address"} {
		if _, given := s.flag(name); given {
			return fmt.Errorf("take %s out of args: crux picks the port, on loopback", name)
		}
	}
	format := cmp.Or(s.PortFormat, portFlag+"={}")
	if !strings.Contains(format, "{}") {
		return fmt.Errorf("debug_port_format %q needs {} where the port goes", format)
	}
	value := strings.ReplaceAll(format, "{}", strconv.Itoa(port))
	if s.PortVariable != "" {
		s.Env = append(slices.Clone(s.Env), s.PortVariable+"="+value)
	} else {
		s.Args = append(strings.Fields(value), s.Args...)
	}
	return nil
}

// addFlags puts crux's flags first, so that the user's win.
func (s *Spec) addFlags() {
	var flags []string
	browser := isBrowser(s.Path)
	if browser || s.PortVariable == "" { // an application that takes its port from a variable may know none of Chromium's flags
		flags = append(flags,
			"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding")
	}
	if browser {
		flags = append(flags,
			"--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen", "--hide-crash-restore-bubble",
			"--disable-background-networking", "--disable-component-update", "--disable-default-apps", "--disable-sync")
	}
	if s.Headless || browser && !HasDisplay() {
		flags = append(flags, "--headless", "--window-size=1280,900")
	}
	if os.Geteuid() == 0 { // Chromium does not start otherwise
		flags = append(flags, "--no-sandbox")
	}
	// A browser starts on a blank page, and the URL is loaded once crux is connected.
	// A dialog that opened earlier could not be dismissed.
	namesPage := slices.ContainsFunc(s.Args, func(arg string) bool {
		return !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--app=")
	})
	if browser && !namesPage {
		s.Args = append(s.Args, blankURL)
		s.Match = blankURL
	}
	s.Args = append(flags, s.Args...)
}
