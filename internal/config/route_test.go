package config

import "testing"

func TestRoutesNameOnlyAgentsAndRoles(t *testing.T) {
	const team = `agents:
  plain: {plugin: claude, replicas: 2}
  own: {plugin: claude, replicas: 2, role: Tester}
  shared: {plugin: claude, replicas: 2, role: dev}
  solo: {plugin: claude, role: dev}
`
	for written, want := range map[string][]Route{
		"from: solo, to: dev":       {{From: "solo", To: "dev"}},
		"from: plain, to: plain-2":  {{From: "plain", To: "plain-2"}},
		"from: own, to: own":        {{From: "Tester", To: "Tester"}},
		"from: dev, to: '@own'":     {{From: "dev", To: "@Tester"}},
		"from: tester, to: '@ALL'":  {{From: "Tester", To: "@all"}},
		"from: shared, to: '@dev'":  {{From: "shared-1", To: "@dev"}, {From: "shared-2", To: "@dev"}},
		"from: own-1, to: '@plain'": {{From: "own-1", To: "@plain"}},
	} {
		t.Run(written, func(t *testing.T) {
			equal(t, load(t, team+"routes: [{"+written+"}]").Routes, want)
		})
	}
}

func TestApply(t *testing.T) {
	type result struct {
		text            string
		matched, failed bool
	}
	for route, want := range map[Route]result{
		{}:                 {text: "all <done>", matched: true},
		{Match: "done"}:    {text: "all <done>", matched: true},
		{Match: "build"}:   {},
		{Match: "("}:       {failed: true},
		{Template: "{{.X"}: {matched: true, failed: true},
		{Template: "{{.Agent}}: {{.Text}}: {{.Reply}}"}: {text: "lead: build: all <done>", matched: true},
	} {
		text, matched, err := route.Apply(RouteInput{Reply: "all <done>", Text: "build", Agent: "lead"})
		equal(t, result{text, matched, err != nil}, want)
	}
}
