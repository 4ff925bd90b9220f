package config

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"crux/docs"
)

// allSections returns the keys of every section by its name, and the top-level keys under "".
func allSections() map[string][]key {
	w := newSchemaWriter("")
	w.section("", topLevelKeys(&Config{}))
	return w.sections
}

func TestManualListsEveryKey(t *testing.T) {
	descriptions := keyDescriptions(docs.Configuration)
	for section, keys := range allSections() {
		text := docs.Configuration
		table := "the first table"
		if section != "" {
			heading := "## `" + section + "`"
			table = fmt.Sprintf("the table under the heading %q", heading)
			_, text, _ = strings.Cut(text, heading)
		}
		text, _, _ = strings.Cut(text, "\n## ")
		for _, k := range keys {
			start, rest := manualRow(section, k)
			description := descriptions[keyID(section, k.name)]
			if !strings.Contains(text, start) || description == "" || strings.Contains(description, "](") {
				t.Errorf("in docs/configuration.md, %s needs this row:\n%s%s", table, start, rest)
			}
		}
	}
}

// manualRow returns how a key's row in the manual must start, and a placeholder for the rest.
func manualRow(section string, k key) (start, rest string) {
	switch {
	case section == "":
		return fmt.Sprintf("| [`%s`](#", k.name), "HEADING THAT EXPLAINS IT) | What it holds. |"
	case k.required != "":
		return fmt.Sprintf("| `%s` | required |", k.name), " What it means. |"
	case k.defaultValue != "":
		return fmt.Sprintf("| `%s` | `%s` |", k.name, k.defaultValue), " What it means. |"
	}
	return fmt.Sprintf("| `%s` |", k.name), " none | What it means. |"
}

func TestManualExamplesLoad(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(docs.Configuration, -1)
	if len(examples) == 0 {
		t.Fatal("the manual has no examples")
	}
	for _, example := range examples {
		if len(load(t, example[1]).Agents) == 0 {
			t.Errorf("no agents in:\n%s", example[1])
		}
	}
}
