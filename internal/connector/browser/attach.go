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
func Attach(ctx context.Context, want Wanted, owner Owner) (*Page, error) {
	if want.Port < 1 || want.Port > maxPort {
		return nil, fmt.Errorf("%d is not a port; give the number in the browser's %s", want.Port, portFlag)
	}
	all, err := listTabs(ctx, want, owner)
	if err != nil {
		return nil, err
	}
	defer all.unlock()
	before := recall(owner.Home)[want.key()]
	again := want.URL
	if before.Browser == all.socket {
		again = cmp.Or(again, before.URL)
	}
	if i := slices.IndexFunc(all.targets, func(t target) bool { return t.ID == before.Target }); i >= 0 {
		tab := all.targets[i]
		if all.inUse(tab.ID) {
			again = want.URL // the other agent may be in the conversation that was noted
		} else if before.holds(tab.URL) || want.fits(tab) {
			return all.take(ctx, tab.ID, before.Site)
		}
	}
	if before.Target != "" && again != "" {
		// An application has only its own window.
		if p, err := all.open(ctx, again); !errors.Is(err, errNoNewTab) {
			return p, err
		}
	}
	return all.takeFirst(ctx)
}

// Return brings the owner back to a URL, and gives the page to use from now on. A tab in the
// user's browser is left to whoever has moved it, and p is then closed.
func (p *Page) Return(ctx context.Context, url string) (*Page, error) {
	if p.program == nil && !p.Gone() {
		all, err := listTabs(ctx, p.wanted, p.owner)
		if err != nil {
			return nil, err
		}
		defer all.unlock()
		switch next, err := all.open(ctx, url); {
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

// Note keeps a text with the page's Site, for the owner's next session in the same tab.
func (p *Page) Note(text string) error {
	p.site.Note = text
	if p.program != nil {
		return nil
	}
	own := recall(p.owner.Home)[p.wanted.key()]
	own.Site = p.site
	return remember(p.owner.Home, p.wanted, own)
}

// tabs is what a browser shows, while no other agent can claim a tab of it.
type tabs struct {
	*claims
	want  Wanted
	owner Owner
	// socket is the path of the browser's own socket, which is new in each run.
	socket  string
	targets []target
}

func listTabs(ctx context.Context, want Wanted, owner Owner) (*tabs, error) {
	locked, err := lockClaims(ctx, want.Port)
	if err != nil {
		return nil, fmt.Errorf("note which tab is whose: %w", err)
	}
	all := &tabs{claims: locked, want: want, owner: owner}
	if all.targets, err = list(ctx, want.Port); err != nil {
		locked.unlock()
		return nil, err
	}
	all.socket, _ = browserSocket(ctx, want.Port) // without one, no tab can be opened
	locked.prune(all.targets)
	return all, nil
}

// takeFirst finds a tab for an owner that has none.
func (t *tabs) takeFirst(ctx context.Context) (*Page, error) {
	matching := slices.DeleteFunc(slices.Clone(t.targets), func(tab target) bool { return !t.want.fits(tab) })
	unused := slices.DeleteFunc(slices.Clone(matching), func(tab target) bool { return t.inUse(tab.ID) })
	free := slices.DeleteFunc(slices.Clone(unused), func(tab target) bool { return t.kept(tab.ID) })
	if len(free) == 0 && t.want.URL != "" {
		if p, err := t.open(ctx, t.want.URL); !errors.Is(err, errNoNewTab) {
			return p, err
		}
	}
	if len(free) == 0 {
		free = unused // as after an agent was renamed
	}
	switch {
	case len(matching) == 0:
		return nil, noMatch(t.want.Port, t.want.Match)
	case len(free) == 0:
		return nil, fmt.Errorf("every page on port %d that matches is another agent's; open one more, or give this agent a `url`", t.want.Port)
	}
	tab := foremost(ctx, t.want.Port, free)
	return t.take(ctx, tab.ID, Site{URL: tab.URL})
}

// open makes a tab in the background, where it takes none of a person's keys.
func (t *tabs) open(ctx context.Context, url string) (*Page, error) {
	l, err := dialSocket(ctx, address{Port: t.want.Port}, t.socket)
	if err != nil {
		return nil, errNoNewTab
	}
	defer l.end(errClosed)
	asking, cancel := context.WithTimeout(ctx, hangLimit)
	defer cancel()
	made, err := cdp.Call(asking, l.session, cdptarget.CreateTarget, cdptarget.CreateTargetParams{URL: blank, Background: new(true)})
	if err != nil {
		return nil, cmp.Or(asking.Err(), errNoNewTab)
	}
	p, err := t.take(ctx, string(made.TargetID), Site{URL: url})
	if err == nil {
		t.unlock() // a page may take long to load
		if err = p.Navigate(ctx, url); err == nil {
			err = t.remember(p)
		}
		if err == nil {
			return p, nil
		}
		p.Close()
	}
	get(context.WithoutCancel(ctx), t.want.Port, "/json/close/"+string(made.TargetID), nil)
	return nil, err
}

// take claims and joins a tab.
func (t *tabs) take(ctx context.Context, id string, site Site) (*Page, error) {
	claim, err := t.claim(id, t.owner.Home)
	if err != nil {
		return nil, fmt.Errorf("claim the tab: %w", err)
	}
	p, err := join(ctx, address{t.want.Port, id}, t.owner)
	if err != nil {
		return nil, errors.Join(err, claim.Close())
	}
	p.claim = claim
	p.wanted = t.want
	p.site = site
	if err := t.remember(p); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (t *tabs) remember(p *Page) error {
	if err := remember(t.owner.Home, t.want, ownTab{Browser: t.socket, Target: p.address.Target, Site: p.site}); err != nil {
		return fmt.Errorf("note the tab: %w", err)
	}
	return nil
}

// fits reports a tab that matches, unless it is another site's that only mentions the match, as a search does.
func (w Wanted) fits(tab target) bool {
	place, _, _ := strings.Cut(tab.URL, "?")
	return tab.wanted(w.Match) && (w.URL == "" || origin(tab.URL) == origin(w.URL) || strings.Contains(place, w.Match))
}

func (s Site) holds(url string) bool {
	return origin(url) == origin(s.URL) || origin(url) == origin(s.Landed)
}

func origin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return parsed.Scheme + "://" + parsed.Host
}
