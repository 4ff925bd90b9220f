//go:build e2e

package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"crux/internal/proc"
)

// The tests share one browser.
var (
	shared     *Page
	sharedSpec Spec
	pageURL    string
)

func TestMain(m *testing.M) {
	if err := withBrowser(m); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func withBrowser(m *testing.M) error {
	home, err := os.MkdirTemp("", "crux")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	if err := errors.Join(os.Setenv("HOME", home), os.Setenv("XDG_CACHE_HOME", home)); err != nil { // for the claims to tabs
		return err
	}
	server := httptest.NewServer(http.FileServer(http.Dir("testdata")))
	defer server.Close()
	pageURL = server.URL + "/fields.html"
	sharedSpec = Spec{Path: Find(), Mark: home, Headless: true, Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), proc.MarkVariable + "=" + home}}
	if shared, err = Launch(context.Background(), sharedSpec, Owner{Home: home}); err != nil {
		return fmt.Errorf("these tests need Chromium: %w", err)
	}
	defer shared.Close()
	m.Run()
	return nil
}

// testPage is a page under test, with the warnings that it gave.
type testPage struct {
	*Page
	t        *testing.T
	warnings []string
}

// openTab opens a tab in front, and returns its id.
func openTab(t *testing.T, url string) string {
	t.Helper()
	var opened struct {
		ID string `json:"targetId"`
	}
	must(t, shared.session.Call(t.Context(), "Target.createTarget", map[string]string{"url": url}, &opened))
	t.Cleanup(func() { closeTab(opened.ID) })
	return opened.ID
}

func closeTab(id string) { getJSON(context.Background(), shared.address.Port, "/json/close/"+id, nil) }

func newTab(t *testing.T) *testPage { return loadTestPage(t, openTab(t, blankURL)) }

// firstTab is for a test that leaves its tab usable. A new one costs a process.
func firstTab(t *testing.T) *testPage { return loadTestPage(t, shared.address.Target) }

func loadTestPage(t *testing.T, id string) *testPage {
	t.Helper()
	b := &testPage{t: t}
	var err error
	b.Page, err = connect(t.Context(), address{shared.address.Port, id},
		Owner{Home: t.TempDir(), Warn: func(text string) { b.warnings = append(b.warnings, text) }})
	must(t, err)
	t.Cleanup(b.Close)
	must(t, b.Navigate(t.Context(), pageURL))
	return b
}

func (b *testPage) want(source, want string) {
	b.t.Helper()
	if got, err := b.Evaluate(b.t.Context(), source); err != nil || fmt.Sprint(got) != want {
		b.t.Errorf("%s is %.200q (%v), want %.200q", source, fmt.Sprint(got), err, want)
	}
}

func (b *testPage) run(source string) error {
	_, err := b.Evaluate(b.t.Context(), source)
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}
