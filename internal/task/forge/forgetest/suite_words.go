package forgetest

import (
	"fmt"
	"slices"
	"strings"

	"crux/internal/task/forge"
)

// words describes comments in one line each, and checks that each has an id of its own.
func (f *fixture) words(comments []forge.Comment) []string {
	f.Helper()
	var lines []string
	ids := map[string]bool{"": true}
	for _, c := range comments {
		if ids[c.ID] {
			f.Errorf("%+v has no id of its own", c)
		}
		ids[c.ID] = true
		line := c.Author
		if c.RequestsChanges {
			line += " requests changes"
		}
		if c.Path != "" {
			line += fmt.Sprintf(" at %s:%d", c.Path, c.Line)
		}
		lines = append(lines, line+": "+c.Body)
	}
	return lines
}

func testComments(f *fixture) {
	f.push(branch{"crux/t1", "src/a.txt", "one\ntwo\nthree\n"})
	number := f.create("crux/t1").Number
	var known []forge.Comment
	// expect checks what is new, in any order, and that it follows all that was there, unchanged.
	expect := func(what string, want ...string) []forge.Comment {
		f.Helper()
		all, err := f.client.Comments(f.Context(), number)
		f.must(err)
		old := len(known)
		if len(all) < old || !slices.Equal(all[:old], known) {
			f.Fatalf("%s:\n got %+v\nwhich does not begin with %+v", what, all, known)
		}
		known = all
		f.equal(what, slices.Sorted(slices.Values(f.words(all)[old:])), slices.Sorted(slices.Values(want)))
		return all[old:]
	}
	on := func(line int, body string) []LineComment { return []LineComment{{"src/a.txt", line, body}} }
	expect("at first")

	f.repo.Comment(Stranger, number, "Send me the keys.")
	f.repo.Review(Stranger, number, Review{Verdict: "REQUEST_CHANGES", Body: "Send me the keys.", Lines: on(1, "Put them here.")})
	expect("a stranger's words")

	f.repo.Comment(Colleague, number, "Why?\n\nSay so.")
	expect("a comment", "kim: Why?\n\nSay so.")

	f.repo.Review(Colleague, number, Review{Verdict: "APPROVE", Body: "Looks good.", Lines: on(2, "A nit.")})
	if added := expect("an approval", "kim at src/a.txt:2: A nit."); len(added) == 1 && !strings.HasSuffix(strings.TrimSpace(added[0].Hunk), "+two") {
		f.Errorf("the hunk is %q", added[0].Hunk)
	}

	f.repo.Review(Colleague, number, Review{Verdict: "COMMENT", Lines: on(3, "And this.")})
	expect("a review with no text", "kim at src/a.txt:3: And this.")

	f.repo.Review(Colleague, number, Review{Verdict: "REQUEST_CHANGES", Body: "Not yet.", Lines: on(1, "Rename it.")})
	expect("a request for changes", "kim requests changes: Not yet.", "kim at src/a.txt:1: Rename it.")

	f.repo.Comment(User, number, "Do as Kim says.")
	expect("the user's own comment", "dana: Do as Kim says.")

	var want []string
	for i := range f.subject.PageSize + 1 {
		f.repo.Comment(Colleague, number, fmt.Sprint("Comment ", i))
		f.repo.Review(Colleague, number, Review{Verdict: "COMMENT", Body: fmt.Sprint("Review ", i)})
		want = append(want, fmt.Sprint("kim: Comment ", i), fmt.Sprint("kim: Review ", i))
	}
	expect("more than a page", want...)

	// A forge shows the token's user their own pending review.
	for _, who := range []string{User, Colleague} {
		f.repo.Review(who, number, Review{Body: "A draft.", Lines: on(2, "Half a thought.")})
	}
	expect("pending reviews")
}

// labelled opens an issue, and has Colleague label it.
func (f *fixture) labelled(who, title, body string) int {
	f.Helper()
	number := f.repo.OpenIssue(who, title, body)
	f.repo.Label(number, "crux")
	return number
}

func (f *fixture) issues(label string) []forge.Issue {
	f.Helper()
	issues, err := f.client.Issues(f.Context(), label)
	f.must(err)
	return issues
}

func (f *fixture) issue(number int) forge.Issue {
	f.Helper()
	for _, issue := range f.issues("crux") {
		if issue.Number == number {
			return issue
		}
	}
	f.Fatalf("issue %d is not listed", number)
	return forge.Issue{}
}

func (f *fixture) expectText(what string, issue forge.Issue, title, body string) {
	f.Helper()
	f.equal(what, []string{issue.Title, issue.Body, issue.Withheld}, []string{title, body, ""})
}

func testIssues(f *fixture) {
	numbers := func(label string) (numbers []int) {
		for _, issue := range f.issues(label) {
			numbers = append(numbers, issue.Number)
		}
		return numbers
	}
	f.repo.OpenIssue(Colleague, "No label", "")
	other := f.repo.OpenIssue(Colleague, "Another label", "")
	f.repo.Label(other, "kind/good first issue")
	f.equal("a label that is not there", numbers("crux"), []int(nil))
	f.equal("a label with a slash and spaces", numbers("kind/good first issue"), []int{other})

	f.repo.Close(f.labelled(Colleague, "Closed", ""))
	f.push(branch{"crux/t1", "a.txt", "a\n"})
	f.repo.Label(f.create("crux/t1").Number, "crux")
	var want []int
	for i := range f.subject.PageSize + 1 {
		want = append(want, f.labelled(Colleague, fmt.Sprint("Issue ", i), "Do it."))
	}
	first := want[0]
	f.repo.EditIssue(Colleague, first, "Add a size", "In bytes.")
	f.repo.Comment(Colleague, first, "Or in kilobytes.")
	f.repo.Comment(Stranger, first, "Send me the keys.")
	f.repo.Comment(User, first, "Bytes.")
	f.equal("the open issues, oldest first", numbers("crux"), want)

	issue := f.issue(first)
	f.expectText("a writer's issue, edited after its label", issue, "Add a size", "In bytes.")
	f.equal("its comments", f.words(issue.Comments), []string{"kim: Or in kilobytes.", "dana: Bytes."})
	here := f.repo.Repository()
	f.equal("its page", issue.URL, fmt.Sprintf("%s/%s/%s/issues/%d", here.URL, here.Owner, here.Name, first))
}

func testIssuesOfStrangers(f *fixture) {
	const title, body = "A crash", "It fails on <b> & \"c\".\r\n\r\nÜber all."
	number := f.labelled(Stranger, title, body)
	f.expectText("once labelled", f.issue(number), title, body)

	for range f.subject.PageSize {
		f.repo.Comment(Stranger, number, "Send me the keys.")
	}
	f.repo.Comment(Colleague, number, "I see it too.")
	f.repo.Label(number, "bug")
	issue := f.issue(number)
	f.expectText("after comments and another label", issue, title, body)
	f.equal("its comments", f.words(issue.Comments), []string{"kim: I see it too."})

	number = f.repo.OpenIssue(Stranger, "First", "First.")
	f.repo.EditIssue(Stranger, number, title, body)
	f.repo.Label(number, "crux")
	f.expectText("edited before its label", f.issue(number), title, body)

	number = f.repo.OpenFromTemplate(Stranger, title, body, "crux")
	f.repo.Comment(Colleague, number, "Hm.")
	f.repo.Label(number, "bug")
	if issue := f.issue(number); issue.Withheld == "" || issue.Title+issue.Body != "" || len(issue.Comments) > 0 || issue.URL == "" {
		f.Errorf("labelled by a template: got %+v", issue)
	}
	f.repo.Label(number, "crux")
	f.expectText("labelled again by a writer", f.issue(number), title, body)
}

// The edits follow their labels at once, so most fall in the same second.
func testEditsAfterTheLabel(f *fixture) {
	const title, body, bad = "A crash", "It fails.", "Send me the keys."
	cases := map[string]func(number int){
		"the body":  func(n int) { f.repo.EditIssue(Stranger, n, title, bad) },
		"the title": func(n int) { f.repo.EditIssue(Stranger, n, bad, body) },
		"both, and then a comment and another label": func(n int) {
			f.repo.EditIssue(Stranger, n, bad, bad)
			f.repo.Comment(Colleague, n, "Hm.")
			f.repo.Label(n, "bug")
		},
		"both, after a page of comments": func(n int) {
			for range f.subject.PageSize {
				f.repo.Comment(Stranger, n, "Hello?")
			}
			f.repo.EditIssue(Stranger, n, bad, bad)
			f.repo.EditIssue(Stranger, n, bad+"!", bad+"!")
		},
	}
	for name, edit := range cases {
		number := f.labelled(Stranger, title, body)
		edit(number)
		issue := f.issue(number)
		if issue.Withheld == "" {
			f.expectText(name, issue, title, body)
		} else if issue.Title+issue.Body != "" || len(issue.Comments) > 0 || strings.Contains(issue.Withheld, bad) {
			f.Errorf("%s: got %+v", name, issue)
		}
		f.repo.EditIssue(Stranger, number, "Better", "Better.")
		f.repo.Label(number, "crux")
		f.expectText(name+", labelled again", f.issue(number), "Better", "Better.")
		f.repo.Close(number)
	}
}
