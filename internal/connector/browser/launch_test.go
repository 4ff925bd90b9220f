//go:build e2e

package browser

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"crux/internal/proc"
)

func TestLaunchSaysWhatIsWrong(t *testing.T) {
	for want, change := range map[string]func(*Spec){
		"is in use by process":                func(*Spec) {},
		"take --remote-debugging-address out": func(s *Spec) { s.Path, s.Args = "app", []string{"--remote-debugging-address=0.0.0.0"} },
		"needs {} where the port goes":        func(s *Spec) { s.Path, s.PortFormat = "app", "--port" },
		"is free; change base_port":           func(s *Spec) { s.Path, s.BasePort, s.PortRange = "app", shared.address.Port, 1 },
		"base_port must be between":           func(s *Spec) { s.Path, s.BasePort = "app", 70000 },
		"cannot start the browser":            func(s *Spec) { s.Path = "/no/such/app" },
		"(exit status 3) before it showed":    func(s *Spec) { s.Path = fakeApp(t, "exit 3") },
		"quit it first\nhanded over":          func(s *Spec) { s.Path = fakeApp(t, "echo handed over >&2") },
	} {
		spec := sharedSpec
		spec.Mark = t.Name()
		change(&spec)
		_, err := Launch(t.Context(), spec, shared.owner)
		wantError(t, err, want)
	}
}

func fakeApp(t *testing.T, script string) string {
	path := filepath.Join(t.TempDir(), "app")
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700))
	return path
}

func TestAClaimedPortIsNotClaimedTwice(t *testing.T) {
	port, claim, err := claimPort(0, 0)
	must(t, err)
	defer claim.Close()
	_, _, err = claimPort(port, 1)
	wantError(t, err, "no port from")
	_, err = Attach(t.Context(), TabSpec{Port: port}, Owner{})
	wantError(t, err, "no browser answers on port")
}

func TestOnlyABrowserWithNoDisplayIsHeadlessUnasked(t *testing.T) {
	t.Setenv("WAYLAND_DISPLAY", "")
	for _, display := range []string{"", ":0"} {
		t.Setenv("DISPLAY", display)
		for path, isOne := range map[string]bool{"/a/Google Chrome": true, "microsoft-edge-stable": true, "/chrome/Claude": false, "knowledge": false} {
			spec := Spec{Path: path}
			spec.addFlags()
			if slices.Contains(spec.Args, "--headless") != (isOne && !HasDisplay()) || slices.Contains(spec.Args, "--no-sandbox") != (os.Geteuid() == 0) {
				t.Errorf("%s on display %q gets %q", path, display, spec.Args)
			}
		}
	}
}

func TestAnApplicationTakesItsPortFromAVariableAndIsKilled(t *testing.T) {
	home := t.TempDir()
	p, err := Launch(t.Context(), Spec{
		Path: fakeApp(t, `exec "$ENGINE" $DEBUG "$@" "$PAGE"`), PortVariable: "DEBUG", Profile: true, Headless: true, Mark: home,
		Env: append(slices.Clone(sharedSpec.Env), "ENGINE="+sharedSpec.Path, "PAGE="+pageURL, proc.MarkVariable+"="+home),
	}, Owner{Home: home})
	must(t, err)
	defer p.Close()
	b := &testPage{Page: p, t: t}
	b.want("location.href", pageURL)
	family := proc.Family{Root: p.ProcessID(), Mark: home}.Members()
	p.owner.Warn = func(string) { _ = syscall.Kill(p.ProcessID(), syscall.SIGKILL) }
	wantError(t, b.run("new Promise((resolve) => alert(window.keep = resolve))"), "the browser has ended")
	if !p.HasEnded() {
		t.Error("the page is not gone")
	}
	p.Close()
	for _, pid := range family {
		must(t, proc.WaitForExit(pid, launchTimeout))
	}
}
