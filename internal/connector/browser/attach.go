package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	cdptarget "github.com/chromedp/cdproto/target"
)

// TabSpec describes a tab in a browser that the user started with a debug port.
type TabSpec struct {
	Port int
	// Match is a part of the tab's URL or title. If it is empty, the visible page is used.
	Match string
	// URL is what a new tab loads.
	URL string
}

var errNoNewTab = errors.New("the browser opens no tab")

// Attach connects to the owner's tab. The first time, it picks a matching tab that no other agent
// has claimed. After that it uses the same tab or opens a new one, since any other may be a person's.
func Attach(ctx context.Context, spec TabSpec, owner Owner) (*Page, error) {
	if spec.Port < 1 || spec.Port > maxPort {
		return nil, fmt.Errorf("%d is not a port; give the number in the browser's %s", spec.Port, portFlag)
	}
	picker, err := newTabPicker(ctx, spec, owner)
	if err != nil {
		return nil, err
	}
	defer picker.unlock()
	saved := loadTabs(owner.Home)[spec.key()]
	reopenURL := spec.URL
	if saved.Browser == picker.socket {
		reopenURL = cmp.Or(reopenURL, saved.URL)
	}
	if i := slices.IndexFunc(picker.targets, func(t target) bool { return t.ID == saved.Target }); i >= 0 {
		tab := picker.targets[i]
		if picker.isInUse(tab.ID) {
			reopenURL = spec.URL // the other agent may be using the conversation at the saved URL
		} else if saved.hasOrigin(tab.URL) || spec.matches(tab) {
			return picker.claimTab(ctx, tab.ID, saved.Site)
		}
	}
	if saved.Target != "" && reopenURL != "" {
		// An application cannot open a tab, so it falls through to its window.
		if p, err := picker.openTab(ctx, reopenURL); !errors.Is(err, errNoNewTab) {
			return p, err
		}
	}
	return picker.claimFirst(ctx)
}

// ReturnTo takes the owner back to a URL, and returns the page to use from now on. In the user's
// browser, it leaves the tab to whoever navigated it away: it opens a new tab, and closes p.
func (p *Page) ReturnTo(ctx context.Context, url string) (*Page, error) {
	if p.program == nil && !p.HasEnded() {
		picker, err := newTabPicker(ctx, p.spec, p.owner)
		if err != nil {
			return nil, err
		}
		defer picker.unlock()
		next, err := picker.openTab(ctx, url)
		switch {
		case err == nil:
			next.site = p.site
			p.Close()
			return next, next.SetNote(p.site.Note)
		case !errors.Is(err, errNoNewTab):
			return nil, err
		}
	}
	_, err := p.load(ctx, url)
	return p, err
}

// tabPicker chooses among a browser's tabs. It holds the lock that keeps other agents from claiming one meanwhile.
type tabPicker struct {
	*claims
	spec  TabSpec
	owner Owner
	// socket is the path of the browser's WebSocket. It differs each time that the browser starts.
	socket  string
	targets []target
}

func newTabPicker(ctx context.Context, spec TabSpec, owner Owner) (*tabPicker, error) {
	locked, err := lockClaims(ctx, spec.Port)
	if err != nil {
		return nil, fmt.Errorf("lock the list of claimed tabs: %w", err)
	}
	picker := &tabPicker{claims: locked, spec: spec, owner: owner}
	if picker.targets, err = listTargets(ctx, spec.Port); err != nil {
		locked.unlock()
		return nil, err
	}
	picker.socket, _ = browserSocket(ctx, spec.Port) // without one, no tab can be opened
	locked.prune(picker.targets)
	return picker, nil
}

// claimFirst finds a tab for an owner that has none. It prefers a matching tab that nobody
// has reserved, then a new tab, and then one that an agent which is not running has reserved.
func (t *tabPicker) claimFirst(ctx context.Context) (*Page, error) {
	matching := slices.DeleteFunc(slices.Clone(t.targets), func(tab target) bool { return !t.spec.matches(tab) })
	unused := slices.DeleteFunc(slices.Clone(matching), func(tab target) bool { return t.isInUse(tab.ID) })
	free := slices.DeleteFunc(slices.Clone(unused), func(tab target) bool { return t.isReserved(tab.ID) })
	if len(free) == 0 && t.spec.URL != "" {
		if p, err := t.openTab(ctx, t.spec.URL); !errors.Is(err, errNoNewTab) {
			return p, err
		}
	}
	if len(free) == 0 {
		free = unused // the agent that reserved one may have been renamed
	}
	switch {
	case len(matching) == 0:
		return nil, noMatchError(t.spec.Port, t.spec.Match)
	case len(free) == 0:
		return nil, fmt.Errorf("every page on port %d that matches is another agent's; "+
			"open one more, or give this agent a `url`", t.spec.Port)
	}
	tab := firstVisible(ctx, t.spec.Port, free)
	return t.claimTab(ctx, tab.ID, Site{URL: tab.URL})
}

// openTab opens a URL in a new tab. The tab is in the background, so that it gets none of a person's keys.
func (t *tabPicker) openTab(ctx context.Context, url string) (*Page, error) {
	c, err := dialSocket(ctx, address{Port: t.spec.Port}, t.socket)
	if err != nil {
		return nil, errNoNewTab
	}
	defer c.disconnect(errClosed)
	createCtx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	params := cdptarget.CreateTargetParams{URL: blankURL, Background: new(true)}
	created, err := cdp.Call(createCtx, c.session, cdptarget.CreateTarget, params)
	if err != nil {
		return nil, cmp.Or(createCtx.Err(), errNoNewTab)
	}
	p, err := t.loadNewTab(ctx, string(created.TargetID), url)
	if err != nil {
		getJSON(context.WithoutCancel(ctx), t.spec.Port, "/json/close/"+string(created.TargetID), nil)
	}
	return p, err
}

// loadNewTab claims a blank tab, and loads a URL in it.
func (t *tabPicker) loadNewTab(ctx context.Context, id, url string) (*Page, error) {
	p, err := t.claimTab(ctx, id, Site{URL: url})
	if err != nil {
		return nil, err
	}
	t.unlock() // a page may take long to load
	err = p.Navigate(ctx, url)
	if err == nil {
		err = t.save(p)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// claimTab claims a tab, and connects to it.
func (t *tabPicker) claimTab(ctx context.Context, id string, site Site) (*Page, error) {
	claim, err := t.claim(id, t.owner.Home)
	if err != nil {
		return nil, fmt.Errorf("claim the tab: %w", err)
	}
	p, err := connect(ctx, address{t.spec.Port, id}, t.owner)
	if err != nil {
		return nil, errors.Join(err, claim.Close())
	}
	p.claim = claim
	p.spec = t.spec
	p.site = site
	if err := t.save(p); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (t *tabPicker) save(p *Page) error {
	err := updateSavedTab(t.owner.Home, t.spec, func(tab *savedTab) {
		*tab = savedTab{Browser: t.socket, Target: p.address.Target, Site: p.site}
	})
	if err != nil {
		return fmt.Errorf("save which tab is the agent's: %w", err)
	}
	return nil
}

// matches reports whether a tab fits the spec. A page of another site does not fit if only
// its title or query has the match, as with a search for it.
func (s TabSpec) matches(tab target) bool {
	withoutQuery, _, _ := strings.Cut(tab.URL, "?")
	sameSite := s.URL == "" || origin(tab.URL) == origin(s.URL)
	return tab.matches(s.Match) && (sameSite || strings.Contains(withoutQuery, s.Match))
}

func (s Site) hasOrigin(url string) bool {
	return origin(url) == origin(s.URL) || origin(url) == origin(s.Landed)
}

func origin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return parsed.Scheme + "://" + parsed.Host
}
