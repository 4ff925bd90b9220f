package gitea

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"crux/internal/task/forge"
)

// issue adds a field that the SDK lacks.
type issue struct {
	sdk.Issue
	// ContentVersion counts the edits of the body. Gitea gives it from 1.26 on.
	ContentVersion *int `json:"content_version"`
}

// issueReader serves one call of Issues.
type issueReader struct {
	*writers
	// created is when the repository was made. What is older was imported, and Gitea shows it
	// under the name of whoever imported it.
	created time.Time
	version version
}

func (c *client) Issues(ctx context.Context, label string) ([]forge.Issue, error) {
	// The filter only saves pages: Gitea ignores a name that the repository lacks, and splits one at its commas.
	query := url.Values{"state": {"open"}, "type": {"issues"}}
	if !strings.Contains(label, ",") {
		query.Set("labels", label)
	}
	issues, response, err := list(everything, func(i issue) int64 { return i.ID }, pagesAt[issue](ctx, c, "/issues", query))
	if err != nil {
		return nil, c.failed(ctx, readIssues, response, err)
	}
	repo, response, err := c.api(ctx).GetRepo(c.Owner, c.Name)
	if err != nil {
		return nil, c.failed(ctx, readWriters, response, err)
	}
	site, response, err := c.api(ctx).ServerVersion()
	if err != nil {
		return nil, c.failed(ctx, readIssues, response, err)
	}
	slices.SortFunc(issues, func(a, b issue) int { return cmp.Compare(a.Index, b.Index) })

	reader := issueReader{writers: c.newWriters(), created: repo.Created, version: parseVersion(site)}
	var results []forge.Issue
	for _, i := range issues {
		at := slices.IndexFunc(i.Labels, func(l *sdk.Label) bool { return strings.EqualFold(l.Name, label) })
		if at < 0 || i.PullRequest != nil {
			continue
		}
		result, err := reader.read(ctx, i, i.Labels[at])
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func (r *issueReader) read(ctx context.Context, i issue, label *sdk.Label) (forge.Issue, error) {
	result := forge.Issue{Number: int(i.Index), URL: i.HTMLURL}
	title, body, err := r.text(ctx, i, label)
	if reason, ok := errors.AsType[withheld](err); ok {
		result.Withheld = string(reason)
		return result, nil
	}
	if err != nil {
		return result, err
	}
	result.Title = title
	result.Body = body
	if i.Comments == 0 {
		return result, nil
	}
	remarks, err := r.plainComments(ctx, i.Index)
	if err != nil {
		return result, err
	}
	remarks = slices.DeleteFunc(remarks, func(m remark) bool { return m.created.Before(r.created) })
	result.Comments, err = r.filter(ctx, remarks)
	return result, err
}

// text returns what a writer has written, or what stood when a writer added the label.
func (r *issueReader) text(ctx context.Context, i issue, label *sdk.Label) (title, body string, err error) {
	if i.OriginalAuthor == "" && !i.Created.Before(r.created) {
		isWriter, err := r.has(ctx, i.Poster)
		if err != nil || isWriter {
			return i.Title, i.Body, err
		}
	}
	// The records of change are read after the text, so they miss no change that it has.
	timeline, err := r.timeline(ctx, i.Index)
	if err != nil {
		return "", "", err
	}
	added := lastAdded(timeline, label.ID)
	isWriter, err := r.has(ctx, added.User)
	if err != nil {
		return "", "", err
	}
	if !isWriter && added.User != nil && r.assignees[added.User.ID] {
		return "", "", accessHidden
	}
	if !isWriter {
		return "", "", notVouched
	}
	if !r.version.givesWholeTimelines() && !showsTitle(timeline, i.Updated) {
		return "", "", editedSince
	}
	body, err = r.bodyAt(ctx, i, added.Created)
	return titleAt(timeline, added, i.Title), body, err
}
