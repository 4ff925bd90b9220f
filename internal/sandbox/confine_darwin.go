package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// sharedTemp includes the folder around the user's TMPDIR, which Apple's tools use whatever that variable says.
func sharedTemp() []string {
	folders := []string{"/tmp"}
	if temp := filepath.Clean(os.TempDir()); strings.Contains(temp, "/var/folders/") {
		folders = append(folders, filepath.Dir(temp))
	}
	return folders
}

// Check returns why this machine cannot confine a command, with the way out, or nil if it can.
func Check() error {
	argv := seatbeltCommand(nil, []string{"/usr/bin/true"})
	out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("the sandbox needs sandbox-exec, which fails here (%w: %s); "+
			"start crux outside any other sandbox, or remove `sandbox: true`", err, strings.TrimSpace(string(out)))
	}
	return nil
}

func (s *Sandbox) exec(program string, argv []string) error {
	argv = seatbeltCommand(s.Writable, append([]string{program}, argv[1:]...))
	return syscall.Exec(argv[0], argv, os.Environ())
}

// seatbeltCommand passes the paths as parameters, so that none of their characters is read as part of the profile.
func seatbeltCommand(writable, argv []string) []string {
	command := []string{"/usr/bin/sandbox-exec"}
	profile := `(version 1) (allow default) (deny file-write*) ` +
		`(allow file-write* (regex #"^/dev/(null|zero|u?random|dtracehelper|ptmx|tty.*|fd/.*)$"))`
	for i, path := range writable {
		command = append(command, "-D", fmt.Sprintf("PATH_%d=%s", i, path))
		profile += fmt.Sprintf(` (allow file-write* (subpath (param "PATH_%d")))`, i)
	}
	command = append(command, "-p", profile, "--")
	return append(command, argv...)
}
