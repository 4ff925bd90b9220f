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

// Wanted describes a tab in a browser that the user started with a debug port.
type Wanted struct {
	Port int
	// Match is a part of its URL or title. Without one, the visible page is taken.
	Match string
	// URL is what a new tab loads.
	URL string
}

var errNoNewTab = errors.New("the browser opens no tab")

// Attach joins the owner's tab. The first time, that is one which matches and is no other
// agent's. Later it is the same tab, or a new one: any other may be a person's.
func Attach(ctx context.Context, spec Wanted, owner Owner) (*Page, error) {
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
			reopenURL = spec.URL // the other agent may be in the conversation that was noted
		} else if saved.hasOrigin(tab.URL) || spec.matches(tab) {
			return picker.claimTab(ctx, tab.ID, saved.Site)
		}
	}
	if saved.Target != "" && reopenURL != "" {
		// An application has only its own window.
		if p, err := picker.openTab(ctx, reopenURL); !errors.Is(err, errNoNewTab) {
			return p, err
		}
	}
	return picker.claimFirst(ctx)
}

// Return brings the owner back to a URL, and gives the page to use from now on. A tab in the
// user's browser is left to whoever has moved it, and p is then closed.
func (p *Page) Return(ctx context.Context, url string) (*Page, error) {
	if p.program == nil && !p.Gone() {
		picker, err := newTabPicker(ctx, p.spec, p.owner)
		if err != nil {
			return nil, err
		}
		defer picker.unlock()
		switch next, err := picker.openTab(ctx, url); {
		case err == nil:
			next.site = p.site
			p.Close()
			return next, next.Note(p.site.Note)
		case !errors.Is(err, errNoNewTab):
			return nil, err
		}
	}
	_, err := p.load(ctx, url)
	return p, err
}

// tabPicker is what a browser shows, while no other agent can claim a tab of it.
type tabPicker struct {
	*claims
	spec  Wanted
	owner Owner
	// socket is the path of the browser's own socket, which is new in each run.
	socket  string
	targets []target
}

func newTabPicker(ctx context.Context, spec Wanted, owner Owner) (*tabPicker, error) {
	locked, err := lockClaims(ctx, spec.Port)
	if err != nil {
		return nil, fmt.Errorf("note which tab is whose: %w", err)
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

// claimFirst finds a tab for an owner that has none.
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
		free = unused // as after an agent was renamed
	}
	switch {
	case len(matching) == 0:
		return nil, noMatchError(t.spec.Port, t.spec.Match)
	case len(free) == 0:
		return nil, fmt.Errorf("every page on port %d that matches is another agent's; open one more, or give this agent a `url`", t.spec.Port)
	}
	tab := firstVisible(ctx, t.spec.Port, free)
	return t.claimTab(ctx, tab.ID, Site{URL: tab.URL})
}

// openTab makes a tab in the background, where it takes none of a person's keys.
func (t *tabPicker) openTab(ctx context.Context, url string) (*Page, error) {
	l, err := dialSocket(ctx, address{Port: t.spec.Port}, t.socket)
	if err != nil {
		return nil, errNoNewTab
	}
	defer l.disconnect(errClosed)
	createCtx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	created, err := cdp.Call(createCtx, l.session, cdptarget.CreateTarget, cdptarget.CreateTargetParams{URL: blankURL, Background: new(true)})
	if err != nil {
		return nil, cmp.Or(createCtx.Err(), errNoNewTab)
	}
	p, err := t.claimTab(ctx, string(created.TargetID), Site{URL: url})
	if err == nil {
		t.unlock() // a page may take long to load
		if err = p.Navigate(ctx, url); err == nil {
			err = t.save(p)
		}
		if err == nil {
			return p, nil
		}
		p.Close()
	}
	getJSON(context.WithoutCancel(ctx), t.spec.Port, "/json/close/"+string(created.TargetID), nil)
	return nil, err
}

// claimTab claims and joins a tab.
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
	if err := saveTab(t.owner.Home, t.spec, savedTab{Browser: t.socket, Target: p.address.Target, Site: p.site}); err != nil {
		return fmt.Errorf("note the tab: %w", err)
	}
	return nil
}

// matches reports a tab that matches, unless it is another site's that only mentions the match, as a search does.
func (w Wanted) matches(tab target) bool {
	withoutQuery, _, _ := strings.Cut(tab.URL, "?")
	return tab.matches(w.Match) && (w.URL == "" || origin(tab.URL) == origin(w.URL) || strings.Contains(withoutQuery, w.Match))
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
