//go:build e2e

package config

import (
	"fmt"
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 512) {
		return
	}
	try := func(text string) error {
		_, err := Load(newProject(t, text), adapters)
		return err
	}
	limittest.Edge(t, "Size of a team file or plan", "at most 4 MiB", func(n int) error {
		_, err := readFile(newProject(t, strings.Repeat("#", n)))
		return err
	})
	// Five are the root, its two keys and their lists. An alias counts beside what it stands for.
	limittest.Edge(t, "Keys and values, with aliases written out", "use fewer aliases", func(n int) error {
		rest := n - 5 - 998
		return try("x-a: &a [" + strings.Repeat("1,", 998) + "]\nx-b: [" + strings.Repeat("*a,", rest/1000) + strings.Repeat("1,", rest%1000) + "]")
	})
	limittest.Edge(t, "Text, with aliases written out", "16 MiB of text", func(n int) error {
		const piece = 16 << 10
		rest := n - len("x-a") - len("x-b") - piece
		return try("x-a: &a " + strings.Repeat("x", piece) + "\nx-b: [" + strings.Repeat("*a,", rest/piece) + strings.Repeat("x", rest%piece) + "]")
	})
	nested := func(n int) error { return try("x-a: " + strings.Repeat("[", n-1) + strings.Repeat("]", n-1)) }
	limittest.Edge(t, "Levels of YAML", "levels deep", nested)
	limittest.Edge(t, "Replicas of an agent", "1000", func(n int) error {
		return try(fmt.Sprintf("agents: {a: {plugin: claude, replicas: %d}}", n))
	})
	team := func(n int) error {
		var text strings.Builder
		for ; n > 0; n -= maxReplicas {
			fmt.Fprintf(&text, " a%d: {plugin: claude, replicas: %d}\n", n, min(n, maxReplicas))
		}
		return try("agents:\n" + text.String())
	}
	limittest.Edge(t, "Agents in a team", "over 2000 agents", team)
	apply := func(template, reply string) error {
		_, _, err := Route{Template: template}.Apply(RouteInput{Reply: reply})
		return err
	}
	limittest.Edge(t, "Text that a route's template makes", "over 4 MiB", func(n int) error {
		return apply("{{.Reply}}!", strings.Repeat("x", n-1))
	})

	laughs := "x-0: &a0 [ha, ha]\n"
	for i := range 60 {
		laughs += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for what, err := range map[string]error{
		"aliases to aliases":  try(laughs),
		"endless brackets":    nested(20_000),
		"a million agents":    team(1_000_000),
		"a text that doubles": apply("{{$a := .Reply}}"+strings.Repeat("{{$a = print $a $a}}", 60), "x"),
		"a wide format":       apply(`{{printf "`+strings.Repeat("%999999[1]d", 10_000)+`" 1}}`, ""),
	} {
		if err == nil {
			t.Errorf("%s: no error", what)
		}
	}
}
