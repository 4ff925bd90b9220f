package mockapi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// DefaultReply answers a turn that scripts no reply.
	DefaultReply = "Nothing more to do."
	// Written is what WRITE puts in its file.
	Written = "written by the mock\n"
)

// LongReply is the reply to LONG:n.
func LongReply(lines int) string {
	rows := make([]string, lines)
	for i := range rows {
		rows[i] = fmt.Sprintf("Row %d of %d in a long reply.", i+1, lines)
	}
	return strings.Join(rows, "\n")
}

// ClearScripts undoes every call of Script.
func (s *Server) ClearScripts() {
	s.change(func() { s.scripts = nil })
}

// answer is the response to one request, for a wire format to encode. After the hold is
// released, the response is the failure if there is one, or else the call, or else the text.
type answer struct {
	hold, think, stall string
	failure            string
	call               *call
	text               string
	// isCut is true if the text ends at the limit on output tokens.
	isCut bool
}

// call is a tool keyword with its argument. Each API has its own tools for them.
type call struct{ keyword, argument string }

// edit returns the parts of an EDIT's argument.
func (c call) edit() (path, before, after string) {
	path, change, _ := strings.Cut(c.argument, " ")
	before, after, _ = strings.Cut(change, " => ")
	return path, before, after
}

// pageEnd matches the end of one page of a long result from crux. An agent may have put it in a JSON string.
var pageEnd = regexp.MustCompile(`(?:\n|\\n)\[\d+ more bytes; go on with offset \d+: call (\w+ \{[^}]*\})\]`)

// nextPage returns the call that a result asks for, if it is a page and not the last.
func nextPage(result string) string {
	if groups := pageEnd.FindStringSubmatch(result); groups != nil {
		return strings.ReplaceAll(groups[1], `\"`, `"`)
	}
	return ""
}

var keyword = regexp.MustCompile(`\b(SAY|BASH|ASK|EDIT|REST):(.*)` +
	`|\b(TOOL|CRUX):(\S+(?: \{.*\})?)` +
	`|\b(LONG|READ|WRITE|FAIL|HOLD|THINK|STALL|STOP):(\S+)`)

// scriptOf returns the request's text. If Claude Code is asking the model to continue, it returns the prompt's REST instead.
func scriptOf(request Request) string {
	isContinuation := false
	for _, entry := range slices.Backward(request.History) {
		switch {
		case entry.Role != "tool" && strings.Contains(entry.Text, "Output token limit hit"): // as a prompt or as a note
			isContinuation = true
		case entry.Role == "user" && isContinuation:
			_, rest, _ := strings.Cut(entry.Text, "REST:")
			return rest
		case entry.Role == "user":
			return request.Text
		}
	}
	return request.Text
}

// decide follows the script in a request. refusals is how many times its text has been failed before.
func decide(request Request, refusals int) answer {
	next := answer{text: DefaultReply}
	if request.IsSide {
		return next
	}
	var calls []call
	for _, groups := range keyword.FindAllStringSubmatch(scriptOf(request), -1) {
		word := cmp.Or(groups[1], groups[3], groups[5])
		argument := strings.TrimSpace(cmp.Or(groups[2], groups[4], groups[6]))
		switch word {
		case "SAY":
			next.text = strings.ReplaceAll(argument, `\n`, "\n")
		case "LONG":
			lines, _ := strconv.Atoi(argument)
			next.text = LongReply(max(lines, 1))
		case "HOLD":
			next.hold = argument
		case "THINK":
			next.think = argument
		case "STALL":
			next.stall = argument
		case "STOP":
			next.isCut = argument == "tokens"
		case "REST": // for the next request
		case "FAIL":
			kind, count, counted := strings.Cut(argument, "*")
			times, _ := strconv.Atoi(count)
			if !counted || refusals < times {
				next.failure = kind
			}
		case "CRUX":
			calls = append(calls, call{"TOOL", cruxTool(request.Tools, argument)})
		default:
			calls = append(calls, call{word, argument})
		}
	}
	done, more := 0, ""
	for _, result := range request.Results {
		more = nextPage(result)
		if more == "" {
			done++
		}
	}
	switch {
	case more != "":
		next.call = &call{"TOOL", cruxTool(request.Tools, more)}
	case done < len(calls):
		next.call = &calls[done]
	default:
		next.text = strings.ReplaceAll(next.text, "$RESULTS", strings.Join(request.Results, "\n"))
	}
	return next
}

// cruxTool replaces the name of one of crux's tools in a call with the name under which the agent offers it.
func cruxTool(offered []string, argument string) string {
	name, _, _ := strings.Cut(argument, " ")
	for _, tool := range offered {
		if strings.Contains(tool, "crux") && strings.HasSuffix(tool, name) {
			return tool + strings.TrimPrefix(argument, name)
		}
	}
	return argument
}

// halves splits the text for a stall, after a line if it has several: agents
// show a streamed line only when it is complete.
func (a answer) halves() (first, second string) {
	pieces := strings.SplitAfter(a.text, "\n")
	if len(pieces) == 1 {
		pieces = strings.Split(a.text, "")
	}
	middle := len(pieces) / 2
	return strings.Join(pieces[:middle], ""), strings.Join(pieces[middle:], "")
}
