package tmux

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

const installHint = "install tmux 3.2 or later (`sudo apt install tmux`, `sudo dnf install tmux` or `brew install tmux`)"

// Version returns the version of the tmux on PATH, or why crux cannot use it.
func Version() (string, error) {
	out, err := exec.Command("tmux", "-V").Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("tmux is not on PATH; " + installHint)
	}
	if err != nil {
		return "", fmt.Errorf("run tmux -V: %w; %s", err, installHint)
	}
	version := strings.TrimPrefix(strings.TrimSpace(string(out)), "tmux ")
	if isTooOld(version) {
		return version, fmt.Errorf("tmux %s is too old; %s", version, installHint)
	}
	return version, nil
}

// isTooOld reports a version before 3.2. A build with no number, such as "master", counts as new.
func isTooOld(version string) bool {
	match := regexp.MustCompile(`(\d+)\.(\d+)`).FindStringSubmatch(version)
	if match == nil {
		return false
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return major < 3 || major == 3 && minor < 2
}
