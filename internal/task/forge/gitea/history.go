package gitea

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// bodyAt returns an issue's body as it stood at a time, or a withheld error.
//
// The timeline has no edits of the body, and updated_at proves nothing: the label itself sets it, as does
// any comment. Only the history behind the issue's page tells, and that takes no token, so it can
// be read only where the issue is public.
func (r *issueReader) bodyAt(ctx context.Context, i issue, at time.Time) (string, error) {
	if i.ContentVersion != nil && *i.ContentVersion == 0 {
		return i.Body, nil
	}
	history, err := r.history(ctx, i.Index)
	if err != nil || len(history) == 0 {
		return i.Body, err
	}
	stood, sure := revisionAt(history, at)
	if !sure {
		return "", editedSince
	}
	var diff string
	if err := r.historyField(ctx, i.Index, fmt.Sprint("detail?history_id=", stood.id), "diffHtml", &diff); err != nil {
		return "", err
	}
	// A revision that its author has deleted is empty.
	body := textAfter(diff)
	if body == "" {
		return "", editedSince
	}
	return body, nil
}

var revisionTime = regexp.MustCompile(`<relative-time [^<>]*\bdatetime="([^"]+)"`)

// history returns the revisions of an issue's body, oldest first, or none if it was never edited.
func (r *issueReader) history(ctx context.Context, number int64) ([]revision, error) {
	if !r.version.recordsEdits() {
		return nil, noHistory
	}
	var entries []struct {
		Name  string
		Value int64
	}
	if err := r.historyField(ctx, number, "list?comment_id=0", "results", &entries); err != nil {
		return nil, err
	}
	var history []revision
	for _, entry := range entries {
		// The editor's name is in there too, but escaped.
		found := revisionTime.FindStringSubmatch(entry.Name)
		if found == nil {
			return nil, noHistory
		}
		made, err := time.Parse(time.RFC3339, html.UnescapeString(found[1]))
		if err != nil {
			return nil, noHistory
		}
		history = append(history, revision{entry.Value, made})
	}
	slices.SortFunc(history, func(a, b revision) int { return cmp.Compare(a.id, b.id) })
	return history, nil
}

// historyField decodes one field of an answer about an issue's history. Any other answer,
// such as a sign-in page, must not pass for an empty history.
func (c *client) historyField(ctx context.Context, number int64, query, field string, value any) error {
	path := fmt.Sprintf("%s/issues/%d/content-history/%s", c.path(), number, query)
	fields, response, err := getJSON[map[string]json.RawMessage](ctx, c, path, "")
	if code := status(response); code == 0 || code >= http.StatusInternalServerError {
		return c.failed(ctx, readIssues, response, err)
	}
	if err != nil || json.Unmarshal(fields[field], value) != nil {
		return noHistory
	}
	return nil
}

var (
	diffFrame   = regexp.MustCompile(`(?s)^<pre[^<>]*>(.*)</pre>$`)
	diffRemoved = regexp.MustCompile(`<span class=['"]gd['"]>[^<>]*</span>`)
	diffAdded   = regexp.MustCompile(`<span class=['"]gi['"]>([^<>]*)</span>`)
)

// textAfter returns the new side of a diff in Gitea's HTML, or "" if it has any other markup.
func textAfter(diff string) string {
	framed := diffFrame.FindStringSubmatch(diff)
	if framed == nil {
		return ""
	}
	text := diffRemoved.ReplaceAllString(framed[1], "")
	text = diffAdded.ReplaceAllString(text, "$1")
	if strings.ContainsAny(text, "<>") {
		return ""
	}
	return html.UnescapeString(text)
}
