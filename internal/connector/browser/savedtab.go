package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// tabsFile is the file in an agent's home that holds an savedTab for each Wanted.
const tabsFile = "tabs.json"

// savedTab is a tab as its owner remembers it from one session to the next.
type savedTab struct {
	Browser string `json:"browser"`
	Target  string `json:"target"`
	Site
}

func (w Wanted) key() string { return fmt.Sprint(w.Port, " ", w.Match, " ", w.URL) }

func loadTabs(home string) map[string]savedTab {
	own := map[string]savedTab{}
	if encoded, err := os.ReadFile(filepath.Join(home, tabsFile)); err == nil && home != "" {
		_ = json.Unmarshal(encoded, &own) // a broken note names no tab
	}
	return own
}

func saveTab(home string, spec Wanted, tab savedTab) error {
	own := loadTabs(home)
	if home == "" || own[spec.key()] == tab {
		return nil
	}
	own[spec.key()] = tab
	encoded, _ := json.Marshal(own) // strings
	path := filepath.Join(home, tabsFile)
	if err := os.WriteFile(path+".new", encoded, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Note keeps a text with the page's Site, for the owner's next session in the same tab.
func (p *Page) Note(text string) error {
	p.site.Note = text
	if p.program != nil {
		return nil
	}
	own := loadTabs(p.owner.Home)[p.spec.key()]
	own.Site = p.site
	return saveTab(p.owner.Home, p.spec, own)
}
