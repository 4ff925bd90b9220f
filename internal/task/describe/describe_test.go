package describe

import (
	"strings"
	"testing"
	"unicode/utf8"

	"crux/pkg/types"
)

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func ownPart(body string) string {
	before, _ := cutSection(body)
	return strings.TrimSpace(before)
}

func TestTheSectionSaysWhatWasProved(t *testing.T) {
	task := Task{
		ID: "issue-7", Agent: "dev", Issue: 7, StackedOn: 3, Rounds: 2, Summary: "Renamed it.\nThe other stays.",
		CommitMessage: "feat: add dates\n\nThey were missing.\n\nCloses #7\n\nSigned-off-by: A <a@example.com>\nCrux-Task: issue-7\n",
		Gates:         []Gate{{"tests", "go test\n./..."}, {"make lint", "make lint"}},
		Hooks:         []string{"pre-commit", "commit-msg"}, Check: "test `date`", Reviewer: "rev",
		Risks: []types.Risk{types.RiskOutOfScope, types.RiskOldTestsFail}, OutOfScope: []string{"a.go", "b.go"},
		OldTests: &types.OldTests{Files: []string{"a_test.go"}, Gate: "tests", Output: "/home/dana"},
		LeftOut:  []types.LeftOut{{Path: ".env", Reason: "a secret"}, {Path: "/home/dana/moved/", Reason: "files that git could not take"}},
	}
	equal(t, Title(task), "feat: add dates")
	equal(t, Body(task), strings.ReplaceAll(`They were missing.

<!-- crux:begin -->

### What crux checked

The agent ´dev´ wrote this change, as the task ´issue-7´.

- The gate ´tests´ (´go test ./...´) passed.
- The gate ´make lint´ passed.
- The task's own check ´´ test ´date´ ´´ passed.
- The repository's hooks passed: ´pre-commit´, ´commit-msg´.
- The agent ´rev´ reviewed and passed it.

**Risks**

- ´out_of_scope´: it changes files that it was not given: ´a.go´, ´b.go´.
- ´old_tests_fail´: it changes existing tests, and the base's own fail on its code. With the earlier ´a_test.go´, the gate ´tests´ fails. Check that the change of the tests was wanted.

**Left out of the commit**

- ´.env´: a secret
- A folder outside the repository: files that git could not take

It is stacked on #3. Merge that one first.

**The agent's answer to round 2 of feedback**

> Renamed it.
> The other stays.

Closes #7

<!-- crux:end -->`, "´", "`"))
}

func TestTheSectionAdmitsThatNothingWasProved(t *testing.T) {
	equal(t, list(proofs(Task{})), "- **No gate ran**, as the team has none.\n- Nobody has reviewed it.")
	if vouched := Body(Task{Reviewer: "rev", IsVouchedFor: true}); strings.Contains(vouched, "passed") {
		t.Errorf("a person's merge replaces the review, but:\n%s", vouched)
	}
}

func TestTheBodyFollowsTheTemplate(t *testing.T) {
	const template = "## Why\n\n## Summary\n<!-- What does it do? -->\n\n## Checklist\n- [x] Tests\n- [ ] Docs"
	filled := func(text string) string {
		return "## Why\n\n## Summary\n\n" + text + "\n\n## Checklist\n- [ ] Tests\n- [ ] Docs"
	}
	for name, c := range map[string]struct {
		task Task
		want string
	}{
		"filled in":       {Task{Template: template, Description: "## Summary\n<!-- hint -->\nDates.\n## Checklist\n- [x] Docs"}, "## Summary\nDates.\n## Checklist\n- [x] Docs"},
		"ignored":         {Task{Template: template, Description: "Dates.", Summary: "Done"}, filled("Dates.")},
		"commit":          {Task{Template: template, CommitMessage: "Add\n\nAs asked.\n\nCrux-Task: a", Summary: "Done"}, filled("As asked.")},
		"summary":         {Task{Template: template, CommitMessage: "Add\n\nCrux-Task: a", Summary: "Done"}, filled("Done")},
		"open fence":      {Task{Template: template, Summary: "```\nx"}, filled("```\nx\n```")},
		"no such heading": {Task{Template: "## Risk\n\n- [ ] Low", Summary: "Done"}, "Done\n\n## Risk\n\n- [ ] Low"},
		"only boxes":      {Task{Template: "- [ ] Low", Description: "Dates.\n- [x] Low"}, "Dates.\n- [x] Low"},
		"only prose":      {Task{Template: "Risk:\n\nRollback:", Summary: "Done"}, "Done\n\nRisk:\n\nRollback:"},
		"prose filled in": {Task{Template: "Risk:\n\nRollback:", Description: "Risk: low\n\nRollback: revert"}, "Risk: low\n\nRollback: revert"},
		"only a hint":     {Task{Template: "<!-- Be brief -->", Summary: "Done"}, "Done"},
	} {
		t.Run(name, func(t *testing.T) { equal(t, ownPart(Body(c.task)), c.want) })
	}
}

func TestFindTemplate(t *testing.T) {
	for files, want := range map[string]string{
		"README.md src/pull_request_template.md":                              "",
		"docs/Pull_Request_Template.MD":                                       "docs/Pull_Request_Template.MD",
		"PULL_REQUEST_TEMPLATE .github/pull_request_template.txt":             ".github/pull_request_template.txt",
		".github/pull_request_template.md .forgejo/pull_request_template.yml": ".forgejo/pull_request_template.yml",
		".github/PULL_REQUEST_TEMPLATE/bug.md":                                ".github/PULL_REQUEST_TEMPLATE/bug.md",
		".github/PULL_REQUEST_TEMPLATE/bug.md pull_request_template.md":       "pull_request_template.md",
		"PULL_REQUEST_TEMPLATE/bug.md PULL_REQUEST_TEMPLATE/default.md":       "PULL_REQUEST_TEMPLATE/default.md",
		".gitea/PULL_REQUEST_TEMPLATE/a.md .gitea/PULL_REQUEST_TEMPLATE/b.md": "",
	} {
		equal(t, FindTemplate(strings.Fields(files)), want)
	}
}

func TestParseTemplate(t *testing.T) {
	equal(t, ParseTemplate("t.md", "\ufeff---\r\nname: PR\r\nlabels: [a]\r\n---\r\n\r\n## What\r\n"), "## What")
	equal(t, ParseTemplate("t.md", "---\nFill this in\n---\n## What"), "---\nFill this in\n---\n## What")
	equal(t, ParseTemplate("t.yml", `body:
- {type: markdown, attributes: {value: Thanks}}
- {type: textarea, attributes: {label: What, description: Be brief}}
- {type: checkboxes, attributes: {label: Done, options: [{label: Tests}]}}
- {type: dropdown, attributes: {label: Kind, options: [Fix]}}`),
		"<!-- Thanks -->\n\n### What\n\n<!-- Be brief -->\n\n### Done\n\n- [ ] Tests\n\n### Kind\n\n- [ ] Fix")
}

// agentTexts has, for what an agent may write, what is left of it. ° is a zero-width space.
var agentTexts = map[string]string{
	"Fixes #7, closes #8 and **Resolved:** o/r#9":          "Fixes #7, closes issue #8 and **Resolved:** issue o/r#9",
	"fix https://example.com/o/r/issues/3, reopens #7":     "fix issue https://example.com/o/r/issues/3, reopens issue #7",
	"Fixed GH-4, closes !5, see #6, prefixes #2":           "Fixed issue GH-4, closes issue !5, see #6, prefixes #2",
	"clo<!-- -->ses #8 and closes &#35;9":                  "closes issue #8 and closes &amp;#35;9",
	"@kim, (@org/team) _@sam_ a@example.com":               "@°kim, (@°org/team) _@°sam_ a@example.com",
	"`@types/node` https://example.com/@a <https://a.b>":   "`@types/node` https://example.com/@a <https://a.b>",
	"```java\n@Override List<T> $$\n```":                   "```java\n@Override List<T> $$\n```",
	"~~~~\n```":                                            "~~~~\n```\n~~~~",
	"- ```\n  x":                                           "- ```\n  x",
	"a <!-- open":                                          "a &lt;!-- open",
	"<pre>\n```\n@kim":                                     "&lt;pre>\n```\n@°kim\n```",
	"<details>\n<summary>Log</summary>\n\nx\n\n</details>": "<details>\n<summary>Log</summary>\n\nx\n\n</details>",
	"</details>\n\n<details>":                              "&lt;/details>\n\n&lt;details>",
	"a<!-- crux:end -->`<!-- crux:begin -->`":              "a`<!--° crux:begin -->`",
	"$$\n1 < 2": "\\$$\n1 < 2",
}

func TestAnAgentsTextStaysText(t *testing.T) {
	for text, want := range agentTexts {
		equal(t, ownPart(Body(Task{Description: text, Issue: 7})), strings.ReplaceAll(want, "°", zeroWidthSpace))
	}
	equal(t, Title(Task{CommitMessage: "Fix #8\r\n\r\nbody", Issue: 7}), "Fix issue #8")
}

func TestAnUpdateKeepsWhatPeopleWrote(t *testing.T) {
	task := Task{ID: "a", Description: "Old", Summary: "Mended"}
	edited := "By @kim, fixes #3\r\n\r\n" + section(task, 0) + "\r\nMore"
	task.Rounds = 1
	task.Description = "New"
	now := section(task, maxAnswerBytes)
	equal(t, Update(edited, task), "By @kim, fixes #3\r\n\r\n"+now+"\r\nMore")
	equal(t, Update("", task), now)
	halved := Update(beginMarker+"\nMine", task)
	equal(t, halved, beginMarker+"\nMine\n\n"+now)
	equal(t, Update(halved, task), halved)
}

func TestABodyFitsGitHub(t *testing.T) {
	long := strings.Repeat("<é@ <a ", 4200)
	task := Task{ID: long, Agent: long, Description: long, Summary: long, Check: long, CommitMessage: long, Rounds: 1, Issue: 7}
	for range 30 {
		task.Gates = append(task.Gates, Gate{long, "x" + long})
		task.LeftOut = append(task.LeftOut, types.LeftOut{Path: long, Reason: long})
	}
	body := Body(task)
	if len(body) > maxBodyBytes || !utf8.ValidString(body) || !strings.Contains(body, "Closes #7") || len(Title(task)) > 255 {
		t.Errorf("the body has %d bytes, and the title %d", len(body), len(Title(task)))
	}
	full := strings.Repeat("x", maxBodyBytes)
	if Update(full, task) != full {
		t.Error("a body with no room was changed")
	}
}

func TestWithClosing(t *testing.T) {
	equal(t, WithClosing("feat: add it", 7), "feat: add it\n\nCloses #7")
	equal(t, WithClosing("Add\n\nFixes #70\n\nSigned-off-by: A", 7), "Add\n\nFixes #70\n\nCloses #7\n\nSigned-off-by: A")
	equal(t, WithClosing("Add\n\nFixes #7.", 7), "Add\n\nFixes #7.")
}
