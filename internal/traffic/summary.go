package traffic

import (
	"cmp"
	"strings"
)

// summarize fills in the fields of the summary that come from the bodies.
func (r *Record) summarize() {
	call := decode(*r)
	if call == nil {
		if r.Status >= 400 {
			r.Error = cmp.Or(r.Error, preview(findError(parseEvents(r.Response.Body))))
		}
		return
	}
	r.API = call.API
	r.Model = preview(call.Model)
	r.StopReason = preview(call.StopReason)
	r.Tokens = call.Tokens
	r.Reply = call.Answer.preview()
	r.Error = cmp.Or(r.Error, preview(call.Error))
	for _, entry := range call.Entries {
		if entry.Role == "user" || entry.Role == "tool" {
			r.Prompt = entry.preview()
		}
	}
}

func (e Entry) preview() string {
	// Agents put notes of their own, in tags, ahead of what was typed.
	text := strings.TrimSpace(e.Text)
	for strings.HasPrefix(text, "<") {
		tag, _, _ := strings.Cut(text[1:], ">")
		_, rest, _ := strings.Cut(text, "</"+tag+">")
		rest = strings.TrimSpace(rest)
		if rest == "" {
			break
		}
		text = rest
	}
	for _, call := range e.ToolCalls {
		text += " [" + call.Name + "] " + preview(call.Input)
	}
	for _, result := range e.ToolResults {
		text += " [" + result.Name + "] " + preview(result.Text)
	}
	return preview(text)
}

// preview returns the start of a text, on one line.
func preview(text string) string {
	const maxLength = 200
	if len(text) > maxLength {
		text = trimPartialRune(text[:maxLength]) + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}
