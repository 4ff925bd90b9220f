package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"crux/internal/fileutil"
)

// tabsFile is the file in an agent's home that holds a savedTab for each TabSpec.
const tabsFile = "tabs.json"

// savedTab records an agent's tab from one session to the next. Browser is the path of the browser's WebSocket.
type savedTab struct {
	Browser string `json:"browser"`
	Target  string `json:"target"`
	Site
}

func (s TabSpec) key() string { return fmt.Sprint(s.Port, " ", s.Match, " ", s.URL) }

func loadTabs(home string) map[string]savedTab {
	tabs := map[string]savedTab{}
	if home == "" {
		return tabs
	}
	_ = fileutil.ReadJSON(filepath.Join(home, tabsFile), &tabs) // a missing or broken file counts as empty
	return tabs
}

// updateSavedTab changes the tab that is saved for a spec. It runs during turns, so it does
// not use fileutil.Replace, which waits for the disk.
func updateSavedTab(home string, spec TabSpec, change func(*savedTab)) error {
	tabs := loadTabs(home)
	tab := tabs[spec.key()]
	change(&tab)
	if home == "" || tab == tabs[spec.key()] {
		return nil
	}
	tabs[spec.key()] = tab
	encoded, _ := json.Marshal(tabs) // strings always encode
	path := filepath.Join(home, tabsFile)
	if err := os.WriteFile(path+".new", encoded, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// SetNote stores a text in the page's Site. The owner's next session in the same tab gets it back.
func (p *Page) SetNote(text string) error {
	p.site.Note = text
	if p.program != nil {
		return nil
	}
	return updateSavedTab(p.owner.Home, p.spec, func(tab *savedTab) { tab.Site = p.site })
}
