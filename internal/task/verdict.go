package task

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// lazyRegexp joins alternatives into a pattern that is compiled at its first use.
func lazyRegexp(parts ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(parts, "|")) })
}

// These patterns match text that is in lower case and has no Markdown emphasis.
var (
	verdictLabel = lazyRegexp(`(?:^|[.!] )(?:- )?(?:(?:my|the|final|overall|review) )*verdict(?: is)?(?: ?[:—–-] ?| |$)`)
	// passLine captures the rest of the line after a pass. It does not match "Pass the flag" or "Pass-through".
	passLine    = lazyRegexp(`^pass(?:$|[.!]+$|(?:[.!,;:] | ?[—–] ?| - | \()(.*))`)
	changesLine = lazyRegexp(`^(?:needs? |requests? )?changes(?: requested| needed| required)?(?:$|[.!,;:]| ?[—–]| - )`)

	// A refusal rules out a pass wherever it is in the reply.
	refusalPattern = lazyRegexp(
		`(?:\bnot|n't|never|cannot) (?:yet )?(?:be )?(?:merge|land|ship|approve|accept)(?:d|ed|ped)?(?: (?:this|it|yet|until|before|unless|without|as)\b|[.!,;:]|$)`,
		`(?:\bnot|n't) (?:yet )?(?:ready|safe|ok|fit) (?:to|for) (?:be )?(?:merg|land|ship)`,
		`\b(?:not a|no) pass\b`,
		`\b(?:fix|must|needs?|required?)\b.* before (?:\w+ ){0,3}(?:merg|land)`,
		`\b(?:must|needs? to|has to|have to) be (?:fixed|changed|addressed)`,
		`\b(?:needs?|requires?|request(?:ing)?|ask(?:ing)? for) (?:\w+ )?changes(?:$|[.!,;:]| before| first)`,
		`^changes (?:requested|needed|required)`, `\bchanges are (?:needed|required)`, `\bplease (?:fix|change)\b`,
		`\b(?:is|are) (?:still )?broken\b`, `^(?:actually|wait|correction)[,:]|\bon second thought|\bi (?:retract|withdraw|take (?:that|it) back)`,
		`^(?:fail|reject|block)(?:ed)?[.!]*$`)
	// A doubt rules out a pass that it follows, since it may take the pass back.
	doubtPattern = lazyRegexp(`\?`, `n't\b`, `\b(?:but|however|though|although|except|unless|until|if|once|after|only|provided|assuming|pending|or|`+
		`no|nope|not|never|cannot|wait|hold|actually|must|should|needs?|please|fix|`+
		`broken|breaks?|bugs?|wrong|incorrect|missing|lacks?|fail\w*|false|crash\w*|panics?|leaks?|unsafe|block\w*|reject\w*|problems?|regress\w*)\b`)
	// An all-clear, such as "no problems", has the words of a refusal or a doubt but means the opposite.
	allClearPattern = lazyRegexp(
		`(?:\bno|without|(?:\bnot|n't) (?:need|require|see|find|request)(?: any)?) (?:\w+ ){0,2}(?:changes|issues|problems|concerns|bugs|blockers|objections|regressions|failures|comments)\b`+
			`(?: (?:are|were|needed|required|requested|before merging))*`,
		`(?:\bnothing|(?:\bnot|n't) (?:see|find) anything) (?:\w+ )?(?:must|needs?|to|blocks|blocking)(?: (?:to|be|fix|fixed|change|changed|changes|before merging))*`,
		`^(?:what must change|changes(?: requested| needed| required)?): (?:none|nothing)\b`, `non-blocking`, `^changes (?:look|seem|are) (?:good|fine|right|correct|ok)`)
	praisePattern = lazyRegexp(`\b(?:good|fine|right|correct(?:ly)?|clean|solid|great|nice|well|ok|lgtm|approved|ready|clear|does what|matches|meets|works|tests pass|` +
		`tidy|neat|sound|excellent|perfect|tested|covers|covered|implements|fixes|as asked|asked for|as requested|thanks|thank you)\b`)

	markupPattern = lazyRegexp("[*_`\\p{So}\\x{FE0F}]+", `^#+ `)
	pythonHeader  = lazyRegexp(`^\s*(?:async|def|class|if|elif|else|for|while|with|try|except|finally)\b.*:$`)
)

// parseVerdict returns reportPass, reportChanges, or "" if a person has to read the review. reported is what
// the reviewer gave to report_task, or "". A pass counts only if it cannot be read another way.
func parseVerdict(reported, reply string) string {
	if reported == reportChanges {
		return reportChanges
	}
	hasPass := reported == reportPass
	isUnsure := false
	lines := reviewLines(reply)
	for i, line := range lines {
		isLast := i == len(lines)-1
		// A bare word between the first and the last line may be a heading, or code.
		canDecide := line.isLabelled || i == 0 || isLast
		pass := passLine().FindStringSubmatch(line.text)
		switch {
		case line.isQuoted:
			isUnsure = isUnsure || isLast && changesLine().MatchString(line.text)
		case canDecide && changesLine().MatchString(line.text):
			return reportChanges
		case refusalPattern().MatchString(line.text):
			isUnsure = true
		case canDecide && pass != nil:
			rest := pass[1]
			if doubtPattern().MatchString(rest) || reported == "" && !linesConfirmPass(lines[i+1:]) {
				isUnsure = true
			}
			// "Pass: the flag is dropped" has no word of doubt, but is not a pass either.
			hasPass = hasPass || rest == "" || praisePattern().MatchString(rest)
		case line.isLabelled && !praisePattern().MatchString(line.text), line.isLabelled && doubtPattern().MatchString(line.text):
			isUnsure = true
		}
	}
	if hasPass && !isUnsure {
		return reportPass
	}
	return ""
}

// claimsPass reports whether a reply starts with the word pass on a line of its own, and has no refusal.
func claimsPass(reply string) bool {
	lines := reviewLines(reply)
	refuses := func(line reviewLine) bool { return refusalPattern().MatchString(line.text) }
	return len(lines) > 0 && !lines[0].isQuoted && strings.Trim(lines[0].text, ".!") == reportPass && !slices.ContainsFunc(lines, refuses)
}

// linesConfirmPass reports whether the lines after a pass agree with it. No pattern can list every way to
// object, so the last of them must be praise or the verdict again.
func linesConfirmPass(lines []reviewLine) bool {
	agrees := true
	for _, line := range lines {
		if line.isQuoted {
			continue
		}
		if doubtPattern().MatchString(line.text) {
			return false
		}
		agrees = praisePattern().MatchString(line.text) || passLine().MatchString(line.text)
	}
	return agrees
}

// reviewLine is one line of a reviewer's reply.
type reviewLine struct {
	// text is in lower case, without emphasis and without a label.
	text string
	// isLabelled is true if it follows "Verdict:".
	isLabelled bool
	// isQuoted is true if it is code or a quotation.
	isQuoted bool
}

// reviewLines returns the lines of a reply that have any words.
func reviewLines(reply string) (lines []reviewLine) {
	var fence, previous string
	isLabelled := false
	for raw := range strings.Lines(reply) {
		raw = strings.TrimRight(raw, " \t\r\n")
		text := strings.TrimSpace(raw)
		indent := strings.ReplaceAll(raw[:len(raw)-len(text)], "\t", "    ")
		isQuoted := fence != "" || strings.HasPrefix(text, ">") || len(indent) >= 4 ||
			len(indent) >= 2 && previous != "" || pythonHeader().MatchString(previous)
		previous = raw
		mark := text[:len(text)-len(strings.TrimLeft(text, "`~"))]
		if fence == "" && len(mark) >= 3 && !strings.Contains(text[len(mark):], "`") {
			fence = mark
			continue
		}
		if fence != "" && text == mark && strings.HasPrefix(mark, fence) {
			fence = ""
			continue
		}
		text = markupPattern().ReplaceAllString(strings.ToLower(strings.TrimLeft(text, "> ")), "")
		text = strings.Join(strings.Fields(strings.ReplaceAll(text, "’", "'")), " ")
		text = allClearPattern().ReplaceAllString(text, "clear")
		if strings.HasPrefix(raw, "changes ") { // a sentence would start with a capital, so this is the verdict
			text = strings.Replace(text, "changes ", "changes: ", 1)
		}
		if at := verdictLabel().FindStringIndex(text); at != nil && !isQuoted {
			if at[0] > 0 {
				lines = append(lines, reviewLine{text: text[:at[0]]})
			}
			text = text[at[1]:]
			isLabelled = true
		}
		if strings.Trim(text, "-=") != "" {
			lines = append(lines, reviewLine{text: text, isLabelled: isLabelled, isQuoted: isQuoted})
			isLabelled = false
		}
	}
	return lines
}
