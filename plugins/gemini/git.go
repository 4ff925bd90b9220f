package gemini

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"crux/internal/fileutil/gitconfig"
	"crux/plugins"
)

// commitSettings matches the git settings for who makes a commit, and which files stay out of
// it. The Lua connector, agents/praxis/builtin/gemini_session.lua, passes on the same ones.
const commitSettings = `^((user|author|committer)\.(name|email)|core\.excludesfile)$`

// gitVariables decide which config files git reads.
var gitVariables = []string{"PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}

// addGitSettings lets the agent commit as the user. Gemini CLI's shell hides git's global and
// system config, but keeps settings from the environment. Those would override the config of
// every repository, such as one that a test creates, so includeIf limits them to the agent's.
func addGitSettings(env map[string]string, workdir string, launch plugins.LaunchContext) error {
	var config strings.Builder
	for setting := range strings.SplitSeq(runGit(workdir, launch.Getenv, "config", "-z", "--get-regexp", commitSettings), "\x00") {
		if key, value, ok := strings.Cut(setting, "\n"); ok {
			section, name, _ := strings.Cut(key, ".")
			fmt.Fprintf(&config, "[%s]\n\t%s = %s\n", section, name, gitconfig.Quote(value))
		}
	}
	if config.Len() == 0 {
		return nil
	}
	path, err := writeFile(launch, "gemini-gitconfig", config.String())
	if err != nil {
		return err
	}
	gitDir := strings.TrimSuffix(runGit(workdir, launch.Getenv, "rev-parse", "--absolute-git-dir"), "\n")
	if gitDir == "" {
		gitDir = filepath.Join(workdir, ".git") // the agent may make it
	}
	count, _ := strconv.Atoi(launch.Getenv("GIT_CONFIG_COUNT"))
	for _, condition := range gitconfig.Conditions(gitDir) {
		env[fmt.Sprint("GIT_CONFIG_KEY_", count)] = "includeIf." + condition + ".path"
		env[fmt.Sprint("GIT_CONFIG_VALUE_", count)] = path
		count++
	}
	env["GIT_CONFIG_COUNT"] = strconv.Itoa(count)
	return nil
}

// runGit returns what git prints for the agent's user, or "" if it has no answer.
func runGit(workdir string, getenv func(string) string, args ...string) string {
	cmd := exec.Command("git", args...)
	cmd.Dir = workdir
	cmd.Env = []string{}
	for _, name := range gitVariables {
		if value := getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return string(out)
}
