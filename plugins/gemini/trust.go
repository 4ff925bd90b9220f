package gemini

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

const trustVariable = "GEMINI_CLI_TRUSTED_FOLDERS_PATH"

// trustRules is trustedFolders.json: a level for each path.
type trustRules map[string]string

// PassTrust returns the environment variables that make Gemini CLI give a folder in a worktree
// the same trust as its counterpart in the checkout. Gemini CLI compares only paths, where other
// agents ask git. The added rule is in a copy of the user's rules, under launch.Dir.
func PassTrust(workdir string, launch plugins.LaunchContext) (map[string]string, error) {
	origin, found := project.OriginOf(workdir)
	if !found {
		return nil, nil
	}
	usersFile := cmp.Or(launch.Getenv(trustVariable), filepath.Join(userDir(launch.Getenv), "trustedFolders.json"))
	data, _ := fileutil.ReadSettings(usersFile)
	var rules trustRules
	if json.Unmarshal(kit.WithoutComments(data), &rules) != nil {
		return nil, nil // Gemini CLI will ask, or say what is wrong with it
	}
	level, _ := rules.match(origin.Dir())
	// The user may have set the trust of this worktree itself, at its current path or at the path
	// that an earlier release gave it.
	earlier, folder := rules.match(filepath.Join(origin.LegacyWorktree(), origin.Inside))
	if fileutil.Contains(origin.Project.LegacyWorktreeDir(), folder) {
		level = earlier
	}
	own, folder := rules.match(workdir)
	if level == "" || level == own || fileutil.Contains(filepath.Dir(origin.Worktree), folder) {
		return nil, nil
	}
	rules[workdir] = level
	data, err := json.Marshal(rules)
	if err != nil {
		return nil, err
	}
	path, err := writeFile(launch, "gemini-trusted-folders.json", string(data))
	return map[string]string{trustVariable: path}, err
}

// match returns the level that holds in dir, and the folder that has it; "" if there is none.
// As in Gemini CLI, the rule with the longest path wins.
func (rules trustRules) match(dir string) (level, folder string) {
	longest := ""
	for path, given := range rules {
		covered := path
		if given == "TRUST_PARENT" {
			covered = filepath.Dir(path)
			given = "TRUST_FOLDER"
		}
		covered = fileutil.Resolve(covered)
		if len(path) > len(longest) && fileutil.Contains(covered, dir) {
			longest = path
			level = given
			folder = covered
		}
	}
	return level, folder
}
