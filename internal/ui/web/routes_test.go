package web

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestTheManualListsEveryRoute(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/web.md")
	if err != nil {
		t.Fatal(err)
	}
	listed := regexp.MustCompile("(GET|POST) /api/[^`]+").FindAllString(string(manual), -1)
	slices.Sort(listed)
	if served := slices.Sorted(maps.Keys(new(Server).routes())); !slices.Equal(listed, served) {
		t.Fatalf("docs/web.md lists\n%q\nbut the routes are\n%q", listed, served)
	}
}
