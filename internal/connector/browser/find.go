package browser

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Find returns the path of an installed browser of the Chromium family, or "".
func Find() string {
	candidates := []string{
		"google-chrome", "google-chrome-stable", "chromium", "chromium-browser",
		"microsoft-edge", "microsoft-edge-stable", "brave-browser", "brave", "chrome",
	}
	if runtime.GOOS == "darwin" {
		for _, name := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"} {
			bundled := filepath.Join("/Applications", name+".app", "Contents/MacOS", name)
			candidates = append(candidates, bundled, os.Getenv("HOME")+bundled)
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil { // LookPath refuses a match in a relative folder
			return path
		}
	}
	return ""
}

// HasDisplay reports whether a window can be shown.
func HasDisplay() bool {
	return runtime.GOOS == "darwin" || os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

// isBrowser reports whether a program is a browser, and not an application built on one. It goes by the file's name.
func isBrowser(path string) bool {
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(path)), func(r rune) bool { return r < 'a' || r > 'z' })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"chrome", "chromium", "edge", "msedge", "brave", "vivaldi", "opera"}, word)
	})
}
