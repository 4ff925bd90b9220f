package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"
)

const editsQuery = `query Edits($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) {
      body
      lastEditedAt
      userContentEdits(first: 100) {
        nodes { diff editedAt deletedAt editor { type: __typename login } }
      }
    }
  }
}`

// maxEdits is how many edits the query asks for. GitHub keeps no more, and drops some from the middle.
const maxEdits = 100

// history finds out what an issue has said, and who made it say so.
func (c *client) history(ctx context.Context, item *gh.Issue, label string) (history, error) {
	var h history
	events, resp, err := allPages(func(page gh.ListOptions) ([]*gh.IssueEvent, *gh.Response, error) {
		return c.api.Issues.ListIssueEvents(ctx, c.repo.Owner, c.repo.Name, item.GetNumber(), &page)
	})
	if err != nil {
		return h, c.failed(ctx, fmt.Sprintf("read the history of #%d", item.GetNumber()), needIssues, resp, err)
	}
	slices.SortStableFunc(events, func(a, b *gh.IssueEvent) int { return a.GetCreatedAt().Compare(b.GetCreatedAt().Time) })
	h.titles = titles(item, events)
	h.bodies, err = c.bodies(ctx, item)
	if err != nil {
		return h, err
	}
	h.byWriters, err = c.allMayWrite(ctx, slices.Concat(h.titles, h.bodies))
	if err != nil {
		return h, err
	}
	h.labelled, err = c.labelledByWriter(ctx, events, label)
	return h, err
}

// titles returns the titles that an issue has had, oldest first.
func titles(item *gh.Issue, events []*gh.IssueEvent) []version {
	versions := []version{{text: item.GetTitle(), at: item.GetCreatedAt().Time, by: item.GetUser()}}
	for _, event := range events {
		if event.GetEvent() != "renamed" {
			continue
		}
		if len(versions) == 1 {
			versions[0].text = event.GetRename().GetFrom()
		}
		versions = append(versions, version{text: event.GetRename().GetTo(), at: event.GetCreatedAt().Time, by: event.GetActor()})
	}
	return versions
}

// bodies returns the bodies that an issue has had, oldest first.
func (c *client) bodies(ctx context.Context, item *gh.Issue) ([]version, error) {
	var result struct{ Issue *edits }
	action := fmt.Sprintf("read the history of #%d", item.GetNumber())
	if err := c.query(ctx, action, needIssues, editsQuery, map[string]any{"number": item.GetNumber()}, &result); err != nil {
		return nil, err
	}
	first := version{at: item.GetCreatedAt().Time, by: item.GetUser(), lost: true}
	if result.Issue == nil {
		return []version{first}, nil
	}
	return result.Issue.versions(first), nil
}

// edits is the answer to editsQuery. Its nodes are newest first, and the last is the text that the issue was opened with.
type edits struct {
	Body             string
	LastEditedAt     time.Time
	UserContentEdits struct {
		Nodes []struct {
			Diff                *string
			EditedAt, DeletedAt time.Time
			Editor              *gh.User
		}
	}
}

// versions takes the first version, with its text lost, and returns them all.
func (e edits) versions(first version) []version {
	nodes := e.UserContentEdits.Nodes
	if e.LastEditedAt.IsZero() && len(nodes) == 0 {
		return []version{{text: e.Body, at: first.at, by: first.by}}
	}
	// Despite its name, diff holds the whole text. GitHub does not promise that, so the newest must bear it out.
	if len(nodes) == 0 || len(nodes) >= maxEdits || nodes[0].Diff == nil || *nodes[0].Diff != e.Body {
		last := version{text: e.Body, at: e.LastEditedAt}
		if len(nodes) > 0 && nodes[0].EditedAt.After(last.at) {
			last.at = nodes[0].EditedAt
		}
		return []version{first, last}
	}
	var versions []version
	if nodes[len(nodes)-1].EditedAt.After(first.at) {
		versions = append(versions, first)
	}
	for _, node := range slices.Backward(nodes) {
		v := version{at: node.EditedAt, by: node.Editor, lost: node.Diff == nil || !node.DeletedAt.IsZero()}
		if !v.lost {
			v.text = *node.Diff
		}
		versions = append(versions, v)
	}
	return versions
}

func (c *client) allMayWrite(ctx context.Context, versions []version) (bool, error) {
	for _, v := range versions {
		if may, err := c.mayWrite(ctx, v.by); !may {
			return false, err
		}
	}
	return true, nil
}

// labelledByWriter returns when a label was last put on, or zero if no person with write access did that.
// A template's label counts as put on by the issue's author.
func (c *client) labelledByWriter(ctx context.Context, events []*gh.IssueEvent, label string) (time.Time, error) {
	for _, event := range slices.Backward(events) {
		if !strings.EqualFold(event.GetLabel().GetName(), label) {
			continue
		}
		// An app can act in a person's name without their having seen the issue.
		if event.GetEvent() != "labeled" || event.PerformedViaGithubApp != nil {
			break
		}
		if may, err := c.mayWrite(ctx, event.GetActor()); !may {
			return time.Time{}, err
		}
		return event.GetCreatedAt().Time, nil
	}
	return time.Time{}, nil
}
