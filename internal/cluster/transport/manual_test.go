package transport

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheManualListsEverySubject(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/nodes.md")
	if err != nil {
		t.Fatal(err)
	}
	list := func(subjects []string) string { return "[\n  \"" + strings.Join(subjects, "\"\n  \"") + "\"\n]" }
	ofHub, ofNode := Subjects("TEAM", "NODE")
	for side, rights := range map[string]Rights{"The hub": ofHub, "Each node": ofNode} {
		block := fmt.Sprintf("%s:\n\n```\npublish: %s\nsubscribe: %s\n```\n", side, list(rights.Publish), list(rights.Subscribe))
		if !strings.Contains(string(manual), block) {
			t.Errorf("docs/nodes.md does not have\n%s", block)
		}
	}
}
