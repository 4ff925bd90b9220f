package task

import "testing"

func checkVerdicts(t *testing.T, reported string, cases map[string][]string) {
	t.Helper()
	for want, replies := range cases {
		for _, reply := range replies {
			if got := parseVerdict(reported, reply); got != want {
				t.Errorf("%q is %q, want %q", reply, got, want)
			}
		}
	}
}

func TestVerdictOfAReply(t *testing.T) {
	checkVerdicts(t, "", map[string][]string{
		reportPass: {
			"pass", "PASS\r\n", "`pass`", "Pass!", "✅ **PASS**", "Looks good.\n\n**Verdict:** PASS", "Fine.\n\n**Verdict:** PASS.",
			"Pass: it is right\nand tidy", "PASS — no issues found.", "Looks good. Verdict: pass", "My verdict is pass.",
			"## Verdict\n\nPass\n\nNice work.", "pass\n\nThe diff adds the test that was asked for.", "Fine.\n\n---\npass\n---",
			"It did not handle nil, but now it does.\nNo changes are needed before merging.\n\npass",
			"What must change: nothing.\npass", "Changes requested: none\n\npass", "It doesn't need any changes.\npass",
			"Summary\n## Changes\n- a test\n\npass", "The code does not merge the two maps, as the task says.\npass",
			"The last review said:\n> Do not merge this.\n> changes\n\nThat is mended.\n\npass",
			"```python\ndef f():\n    pass\n```\npass", "All is well.\n\n  pass",
			"The task requires changes to the parser, and I don't see anything that needs to be fixed.\npass", "pass\nI read it all.\nVerdict: pass",
		},
		reportChanges: {
			"changes", "changes please add a test", "changes add a test", "Changes requested: a test", "pass\nchanges", "changes\npass",
			"Add a test.\n\n**Verdict: changes**\n\nThanks!", "Verdict: needs changes",
		},
		"": {
			"", "Pass the flag on.", "Changes look good", "passed?", "See:\npass\nwhich is no body.", "It does not pass",
			"Pass-through of the flag is broken. Do not merge this.", "Pass-through is dropped.", "pass.go has a typo", "pass_flag is unused",
			"Pass: no", "Pass: false", "Pass: 3, fail: 2", "Pass: the flag is dropped", "Pass: not right", "Pass, but do not merge until CI is green",
			"Pass, if you add a test", "Pass (once the test is right)", "pass?", "~~pass~~", "\"pass\"", "Verdict: pass / changes", "Verdict: pass or changes",
			"pass\n\nActually, the flag is broken.", "pass\nThe lock is never released.", "Don’t merge yet.\npass", "Verdict: fail\npass",
			"pass\nThe flag is dropped.", "pass\nGood start.\nAdd a test first.", "The nil check must be fixed.\n\npass", "Do not merge. Verdict: pass",
			"```\npass\n```", "~~~\nVerdict: pass\n~~~", "> pass", "You wrote:\n> Verdict: pass", "````\n```\npass\n````",
			"The body is empty:\n\n    def f():\n        pass", "This hides errors:\nexcept OSError:\npass", "See:\n```python\ntry:\n  f()\npass",
			"It adds:\n+    pass", "It has:\n\tpass", "def f():\n  g()\n  pass",
		},
	})
}

func TestVerdictAfterAReport(t *testing.T) {
	checkVerdicts(t, reportPass, map[string][]string{
		reportPass:    {"", "It does what the task says.", "I did not run it, but it reads well.", "Verdict: approved", "changes look good", "I reported the verdict.", "pass\nOne nit, but it can wait."},
		reportChanges: {"I missed the race.\n\nchanges", "Verdict: changes"},
		"": {
			"Do not merge this.", "Please fix the nil check.", "On second thought, it leaks.", "This needs changes.", "The flag is broken.", "Pass: no",
			"Verdict: pass / changes", "Fix the race before this is merged.", "```\nchanges\n```",
		},
	})
	checkVerdicts(t, reportChanges, map[string][]string{reportChanges: {"", "pass"}})
}
