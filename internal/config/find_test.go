package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	in := func(path string) string { return filepath.Join(top, path) }
	outer := write(t, in("outer/.crux/config.yaml"), "")
	inner := write(t, in("outer/inner/.crux/config.yml"), "")
	write(t, in("outer/src/deep/.crux"), "a file, not a project")
	must(t, os.Symlink(in("outer/src"), in("link")))
	must(t, os.MkdirAll(in("linked/.crux"), 0o700))
	must(t, os.Symlink(outer, in("linked/.crux/config.yaml")))
	t.Chdir(top)

	for dir, want := range map[string]string{
		"outer": outer, "outer/.crux": outer, "outer/src/deep": outer, "link/deep": outer,
		"outer/inner": inner, "linked": in("linked/.crux/config.yaml"),
	} {
		got, err := Find(dir)
		must(t, err)
		equal(t, got, want)
	}
	equal(t, Root(inner), in("outer/inner"))

	if _, err := Find(top); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "crux init") {
		t.Errorf("outside a project: %v", err)
	}
	if path, err := Find("outer/missing"); err == nil {
		t.Errorf("a folder that does not exist gave %s", path)
	}
	write(t, in("outer/.crux/config.yml"), "")
	if _, err := Find("outer"); err == nil || !strings.Contains(err.Error(), "remove one") {
		t.Errorf("with both files: %v", err)
	}
}
