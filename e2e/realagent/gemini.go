package realagent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// GeminiSettings are the user's settings in the home that Gemini prepares.
const GeminiSettings = `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}}
}
`

// Gemini prepares the pinned Gemini CLI to use the API at url, with a home in
// which it shows no first-run dialog for the given project folders.
func Gemini(home, url string, projects ...string) (Agent, error) {
	binary, err := find("gemini")
	if err != nil {
		return Agent{}, err
	}
	if err := seedGemini(filepath.Join(home, ".gemini"), projects); err != nil {
		return Agent{}, fmt.Errorf("seed a home for Gemini CLI: %w", err)
	}
	return newAgent(binary, home, url, map[string]string{
		"GEMINI_API_KEY":         "not-a-real-key-for-the-mock-only",
		"GOOGLE_GEMINI_BASE_URL": url,
	}), nil
}

func seedGemini(dir string, projects []string) error {
	trusted := map[string]string{}
	for _, project := range projects {
		resolved, err := filepath.EvalSymlinks(project)
		if err != nil {
			return err
		}
		trusted[resolved] = "TRUST_FOLDER"
	}
	folders, err := json.Marshal(trusted)
	return cmp.Or(err, os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "trustedFolders.json"), folders, 0o600),
		os.WriteFile(filepath.Join(dir, "settings.json"), []byte(GeminiSettings), 0o600))
}
