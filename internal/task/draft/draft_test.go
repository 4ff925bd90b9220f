package draft

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"crux/internal/config"
	"crux/pkg/types"
)

var shop = Project{
	Team:  []types.AgentConfig{{Name: "a", Role: "dev", Worktree: true}},
	Work:  config.Work{Gates: []config.Gate{{Run: "make test"}}},
	Known: []types.Task{{ID: "cart", Text: "Add a cart", Status: types.TaskFailed}},
}

const tidyPlan = `tasks:
  - id: tax
    title: Add sales tax
    after: []
    files: [tax.go, '**/tax_test.go']
    check: go test ./internal/shop/checkout/taxes -run TestTax && grep -q "rate" tax.go
    text: Add a function that returns the sales tax of a total, rounded half-up to a cent.

  - id: receipt
    title: Print the tax
    after: [tax, cart]
    files: [receipt.go]
    check: go test . -run TestReceipt
    text: Print the tax on a line of its own, below the sum of the items and above the total.
`

const jsonPlan = `{"tasks": [
  {"id": "tax", "title": "Add sales tax", "after": [], "files": ["tax.go", "**\/tax_test.go"], "to": null,
   "check": "go test ./internal/shop/checkout/taxes -run TestTax && grep -q \"rate\" tax.go",
   "text": "Add a function that returns the sales tax of a total, rounded half-up to a cent."},
  {"id": "receipt", "title": "Print the tax", "after": ["tax", "cart"], "files": ["receipt.go"], "check": "go test . -run TestReceipt",
   "text": "Print the tax on a line of its own, below the sum of the items and above the total."}
]}
`

func fenced(language, text string) string { return "```" + language + "\n" + text + "```\n" }

func indented(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

func TestThePlanIsFoundAsModelsGiveIt(t *testing.T) {
	firstTask, _, _ := strings.Cut(tidyPlan, "\n\n")
	for name, reply := range map[string]string{
		"bare":                    tidyPlan,
		"in prose":                "I read {the spec}, and [the code].\n\n" + fenced("yaml", tidyPlan) + "Run it: `crux run`",
		"JSON in prose":           `With {"rate": 7} in mind: ` + jsonPlan + "That is all.",
		"beside other blocks":     fenced("sh", "ls\n") + fenced("json", jsonPlan) + fenced("json", `{"rate": 7}`+"\n"),
		"a revision":              fenced("", firstTask+"\n") + "Better:\n" + fenced("", tidyPlan),
		"an excerpt":              fenced("", tidyPlan) + "Note the first:\n" + fenced("", firstTask+"\n"),
		"after a broken one":      fenced("", "tasks:\n  - id: [\n") + "Sorry:\n" + fenced("", tidyPlan),
		"after an echo":           firstPrompt(Spec{Text: "Add tax"}, shop) + "\n" + jsonPlan,
		"a bare list":             fenced("yml", strings.ReplaceAll(strings.TrimPrefix(tidyPlan, "tasks:"), "\n  ", "\n")),
		"a bare list in JSON":     strings.TrimSuffix(strings.TrimPrefix(jsonPlan, `{"tasks": `), "}\n"),
		"with notes":              fenced("yaml", "# My plan\nsummary: two steps\n"+tidyPlan+"notes: none\n"),
		"a comma too many":        strings.Replace(strings.Replace(jsonPlan, "}\n]", "},\n]", 1), `\/`, "/", 1),
		"with Windows's newlines": strings.ReplaceAll(fenced("yaml", tidyPlan), "\n", "\r\n"),
		"drawn with no fence":     "● " + indented(tidyPlan + "\nShall I change anything?")[2:],
	} {
		if d := shop.read(reply); d.Text != tidyPlan || len(d.Faults) > 0 || len(d.Tasks) != 2 {
			t.Errorf("%s: got the faults %q in\n%s", name, d.Faults, d.Text)
		}
	}
}

func TestATasksTextKeepsItsLinesAndFences(t *testing.T) {
	const text = "Print this:\n\n```yaml\ntasks:\n  - id: x\n```\n# as it is"
	for _, reply := range []string{
		fmt.Sprintf(`[{"id": "a", "title": "A", "files": "a", "check": "true", "text": %q}]`, text),
		fenced("yaml", "tasks:\n- id: a\n  title: A\n  files: a\n  check: true\n  text: |\n"+indented(indented(text))+"\n"),
	} {
		if d := shop.read(reply); len(d.Tasks) != 1 || d.Tasks[0].Text != text || d.Tasks[0].Check != "true" {
			t.Errorf("got %+v from\n%s", d, reply)
		}
	}
}

func TestAPlanOffANarrowScreenIsMendedOrSentBack(t *testing.T) {
	want := shop.read(tidyPlan).Tasks
	for width := 40; width <= 140; width++ {
		for _, plan := range []string{jsonPlan, tidyPlan} {
			reply := indented(ansi.Wrap("Here it is.\n\n"+plan+"\nThat is all.", width, ""))
			d := shop.read(reply)
			if len(d.Faults) > 0 && plan == jsonPlan || len(d.Faults) == 0 && !reflect.DeepEqual(d.Tasks, want) {
				t.Errorf("at %d columns, got the faults %q in\n%s\nfrom\n%s", width, d.Faults, d.Text, reply)
			}
		}
	}
	if d := shop.read(ansi.Wrap(tidyPlan, 60, "")); d.Text != tidyPlan {
		t.Errorf("got %q in\n%s", d.Faults, d.Text)
	}
}

func TestFaults(t *testing.T) {
	changed := func(from, to string) string { return strings.Replace(tidyPlan, from, to, 1) }
	for want, reply := range map[string]string{
		"the reply has no plan":                  "Which tax rate?",
		"cannot be read: unexpected end":         jsonPlan[:200],
		"cannot be read: yaml":                   changed("'**/tax_test.go'", "*.go"),
		"contains itself":                        "tasks: [&a {text: *a}]",
		"2 plans with different tasks":           tidyPlan + "\nOr:\n\n" + changed("id: receipt", "id: bill"),
		"task receipt: it has no files":          changed("[receipt.go]", "[]"),
		"task receipt: it has no check":          changed("go test . -run TestReceipt", "null"),
		"task number 2: it has no id":            changed("id: receipt", "id: ''"),
		"task receipt: its check is no command":  changed("TestReceipt", `"TestReceipt`),
		"task Cart: a task with this id exists":  changed("id: receipt", "id: Cart"),
		"cycle: tax after receipt after tax":     changed("after: []", "after: [receipt]"),
		`is after "cars"`:                        changed("cart]", "cars]"),
		`task receipt: unknown key "depends_on"`: changed("after: [tax", "depends_on: [tax"),
		`task tax: the task tax is for "qa"`:     changed("after: []", "to: qa"),
	} {
		if d := shop.read(reply); d.Tasks != nil || !strings.Contains(strings.Join(d.Faults, "\n"), want) {
			t.Errorf("got %q, want %q", d.Faults, want)
		}
	}
}

func TestFaultsGoBackABoundedNumberOfTimes(t *testing.T) {
	faulty := strings.Replace(tidyPlan, "    files: [receipt.go]\n", "", 1)
	var prompts []string
	agent := func(replies ...string) func(string) (string, error) {
		prompts = nil
		return func(prompt string) (string, error) {
			prompts = append(prompts, prompt)
			return replies[min(len(prompts), len(replies))-1], nil
		}
	}
	d, err := Make(Spec{Name: "SPEC.md", Text: "Add tax"}, shop, agent(faulty, jsonPlan))
	if err != nil || d.Text != tidyPlan || len(prompts) != 2 || !strings.Contains(prompts[1], "- task receipt: it has no files") {
		t.Fatalf("got %+v and %v after %q", d, err, prompts)
	}
	for _, part := range []string{"- make test", "- dev (agents: 1)", "- cart (failed) Add a cart", "follows:\n\nAdd tax"} {
		if !strings.Contains(prompts[0], part) {
			t.Errorf("the prompt lacks %q:\n%s", part, prompts[0])
		}
	}
	d, err = Make(Spec{}, shop, agent(faulty, "I give up."))
	if err != nil || d.Text != faulty || len(d.Faults) != 1 || len(prompts) != MaxReplies {
		t.Fatalf("got %+v and %v after %d prompts", d, err, len(prompts))
	}
}

func TestSpecsAsPeopleSaveThem(t *testing.T) {
	for _, data := range []string{
		"é\nb\n", "\xef\xbb\xbfé\r\nb", "é\rb", "\xe9\r\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b",
	} {
		if spec, err := ReadSpec("s", strings.NewReader(data)); err != nil || spec.Text != "é\nb" {
			t.Errorf("%q: got %q and %v", data, spec.Text, err)
		}
	}
	for _, data := range []string{"", "\xef\xbb\xbf \r\n", "PK\x03\x04\x00", "%PDF-1.7"} {
		if _, err := ReadSpec("s", strings.NewReader(data)); !errors.Is(err, types.ErrInvalid) {
			t.Errorf("%q: got %v", data, err)
		}
	}
}
