package gemini

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/project"
	"crux/internal/testutil/projecttest"
	"crux/plugins"
)

func TestAWorktreeIsTrustedAsItsProjectIs(t *testing.T) {
	for name, test := range map[string]struct{ rules, want string }{
		"trusted":            {`"@/shop": "TRUST_FOLDER" // mine`, "TRUST_FOLDER"},
		"by a folder in it":  {`"@/shop/src": "TRUST_PARENT"`, "TRUST_FOLDER"},
		"never asked":        {`"@/other": "TRUST_FOLDER"`, ""},
		"untrusted":          {`"@": "TRUST_FOLDER", "@/shop": "DO_NOT_TRUST"`, "DO_NOT_TRUST"},
		"its earlier place":  {`"@/shop/.crux/worktrees/dev": "TRUST_FOLDER"`, "TRUST_FOLDER"},
		"answered for there": {`"@/shop": "TRUST_FOLDER", "@/shop-crux": "DO_NOT_TRUST"`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			site, worktree := projecttest.WithWorktree(t)
			users := filepath.Join(site, "trusted.json")
			text := "{" + strings.ReplaceAll(test.rules, "@", site) + "\n}"
			download := filepath.Join(site, "download")
			err := errors.Join(
				os.WriteFile(users, []byte(text), 0o600),
				os.MkdirAll(filepath.Join(download, "dev"), 0o700),
				os.WriteFile(filepath.Join(download, project.OwnerFile), []byte(site+"/shop"), 0o600),
			)
			if err != nil {
				t.Fatal(err)
			}
			launch := plugins.LaunchContext{Dir: t.TempDir(), Getenv: func(name string) string { return map[string]string{trustVariable: users}[name] }}
			env, err := PassTrust(worktree, launch)
			var passed trustRules
			data, _ := os.ReadFile(env[trustVariable])
			_ = json.Unmarshal(data, &passed)
			if err != nil || passed[worktree] != test.want {
				t.Errorf("got %v and %v, want %q", passed, err, test.want)
			}
			if after, _ := os.ReadFile(users); string(after) != text {
				t.Errorf("the user's file is now %s", after)
			}
			if env, _ := PassTrust(filepath.Join(download, "dev"), launch); env != nil {
				t.Errorf("a folder that only names the project got %v", env)
			}
		})
	}
}
