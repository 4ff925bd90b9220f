//go:build e2e

package agents_test

import (
	"slices"
	"strings"
	"testing"
)

// wantPromptsFromOnePage checks the number of prompts that a site got, and that all came from one page.
func (s site) wantPromptsFromOnePage(prompts int) {
	s.t.Helper()
	if places := s.PromptPages(); len(places) != prompts || len(slices.Compact(slices.Clone(places))) != 1 {
		s.t.Errorf("the prompts came from %q, want %d from one page", places, prompts)
	}
}

func TestAPromptGoesToItsOwnConversation(t *testing.T) {
	t.Parallel()
	for name, attached := range map[string]bool{"attached": true, "launched": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			page := plainPage(s.URL + "/new?routes")
			page.Headless = true
			if attached {
				s.open("/new?routes")
			} else {
				page.Port = 0
			}
			a := start(t, t.TempDir(), page)
			a.want("say one", "one")
			acts := []string{"leave()", "switch()", "new()"}
			for _, act := range acts {
				a.ask("js acts." + act)
				a.want("say after "+act, "after "+act)
			}
			s.wantPromptsFromOnePage(1 + len(acts))
			if attached && len(s.tabs()) != 1+len(acts) {
				t.Errorf("the tabs are %v; each that a person moved should have been left to them", s.tabs())
			}

			a.ask("js acts.rename()")
			a.want("say renamed", "renamed")
			a.want("js messages.length", "10")

			// The page now shows other messages at this address, also after a reload.
			a.ask("js acts.swap()")
			a.want("say astray", "failed: the tab shows another conversation")
			if slices.Contains(s.Prompts(), "say astray") {
				t.Error("the prompt was sent")
			}
		})
	}
}

func TestARestartKeepsTheConversation(t *testing.T) {
	t.Parallel()
	s, home := newSite(t), t.TempDir()
	s.open("/new?routes")
	page := plainPage(s.URL + "/new?routes")
	for _, word := range []string{"one", "two", "three"} {
		a := start(t, home, page)
		a.want("say "+word, word)
		a.ask("js acts.switch()")
		a.ClosePages()
	}
	s.wantPromptsFromOnePage(3)
}

func TestAConversationIsKnownThoughItsMessagesChange(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := start(t, t.TempDir(), plainPage(s.URL+"/?skin=dated"))
	a.want("say one", "new one just now")
	a.ask("js acts.age()")
	a.ask("js acts.adorn()")
	a.want("say two", "new two just now")
	if len(s.tabs()) != 1 {
		t.Errorf("the tabs are %v", s.tabs())
	}
}

func TestASiteMayRedirectToAnotherOrigin(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	start(t, t.TempDir(), plainPage(s.URL+"/redirect")).want("say here", "here")
	if len(s.tabs()) != 1 {
		t.Errorf("the tabs are %v", s.tabs())
	}
}

func TestAnAgentNeverTakesAnothersTab(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	given, page := s.open("/given"), plainPage(s.URL+"/")
	homes := []string{t.TempDir(), t.TempDir()}
	first, second := start(t, homes[0], page), start(t, homes[1], page)
	first.want("say first", "first")
	second.want("js messages.length", "0")
	second.want("say second", "second")

	// Each finds its own again, whichever starts first and whichever is in front.
	first.ClosePages()
	second.ClosePages()
	start(t, t.TempDir(), page).want("js messages.length", "0")
	s.open("/persons")
	start(t, homes[1], page).want("js messages[1].text", "second")
	first = start(t, homes[0], page)
	first.want("js messages[1].text", "first")

	s.close(given)
	first.want("say lost", "failed: ")
	first.ClosePages()
	start(t, homes[0], page).want("js location.pathname", "/")
}

func TestWithoutAURLAnAgentHasOnlyTheTabThatItWasGiven(t *testing.T) {
	t.Parallel()
	s, home := newSite(t), t.TempDir()
	given, page := s.open("/given"), plainPage("")
	page.Match = s.URL
	a := start(t, home, page)
	if _, err := open(t, builtIn(t, "browser"), t.TempDir(), page); err == nil || !strings.Contains(err.Error(), "is another agent's") {
		t.Errorf("a second agent got %v", err)
	}
	a.ClosePages()
	s.close(given)
	s.open("/persons")
	start(t, home, page).want("js location.pathname", "/given")
}

func TestAPromptIsSentWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	words, digits := strings.Repeat("some words ", 682)+"ok", strings.Repeat("1234 ", 1500)+"!!!!"
	for name, c := range map[string]struct{ plugin, habits, prompt, want string }{
		"capped":        {"browser", "cap=4000", words, "kept only 4000 of the prompt's 7504"},
		"capped digits": {"browser", "cap=7502", digits, "kept only 7502 of the prompt's 7504"},
		"capped editor": {"m365copilot", "cap=4000&skin=m365", words, "kept only 4000 of the prompt's 7504"},
		"clipped":       {"browser", "clip=4000", words, "sent only the start of the prompt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.open("/?" + c.habits)
			page := plainPage(s.URL + "/?" + c.habits)
			if c.plugin != "browser" {
				page.Input, page.Message, page.Generating = "", "", ""
			}
			a, err := open(t, builtIn(t, c.plugin), t.TempDir(), page)
			must(t, err)
			if name == "clipped" {
				c.prompt = c.prompt[:3990] + "\nsay this and " + c.prompt[3990:]
			}
			a.want(c.prompt, "failed: "+c.want)
			a.want("js input.value ?? input.textContent", "")
			a.want("say short", "short")
			if name != "clipped" {
				s.wantPromptsFromOnePage(1)
			}
		})
	}
}
