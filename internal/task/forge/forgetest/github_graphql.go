package forgetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// graphQL answers crux's two queries, which it knows by their names.
func (g *GitHub) graphQL(call ghCall) (int, any) {
	var in struct {
		Query     string
		Variables struct {
			Owner, Name, After string
			Number             int
		}
	}
	if err := json.NewDecoder(call.Body).Decode(&in); err != nil {
		return ghRefusal(http.StatusBadRequest, "Problems parsing JSON")
	}
	issue := g.issue(in.Variables.Number)
	var repository ghObject
	switch {
	case in.Variables.Owner != ghOwner || in.Variables.Name != ghName || issue == nil:
		return ghGraphQLError("NOT_FOUND", fmt.Sprintf("Could not resolve to an Issue with the number of %d.", in.Variables.Number))
	case strings.HasPrefix(in.Query, "query Edits(") && issue.pull == nil:
		repository = ghObject{"issue": ghEdits(issue)}
	case strings.HasPrefix(in.Query, "query Threads(") && issue.pull != nil:
		repository = ghObject{"pullRequest": ghObject{"reviewThreads": ghThreads(issue.pull, in.Variables.After)}}
	default:
		g.t.Errorf("the mock has no answer for #%d to %s", issue.number, in.Query)
	}
	return http.StatusOK, ghObject{"data": ghObject{"repository": repository}}
}

func ghGraphQLError(kind, message string) (int, any) {
	return http.StatusOK, ghObject{"errors": []ghObject{{"type": kind, "message": message}}}
}

func ghEdits(issue *ghIssue) ghObject {
	nodes := []ghObject{}
	for _, edit := range slices.Backward(issue.edits) {
		// Unlike REST, GraphQL names an app without [bot], and a deleted user not at all.
		editor := ghObject{"type": ghUserType(edit.who), "login": strings.TrimSuffix(edit.who, "[bot]")}
		node := ghObject{"diff": edit.body, "editedAt": edit.at, "deletedAt": ghOrNull(edit.deleted), "editor": editor}
		if edit.who == "ghost" {
			node["editor"] = nil
		}
		if !edit.deleted.IsZero() {
			node["diff"] = "deleted"
		}
		nodes = append(nodes, node)
	}
	answer := ghObject{"body": issue.body, "lastEditedAt": nil, "userContentEdits": ghObject{"nodes": nodes}}
	if len(nodes) > 0 {
		answer["lastEditedAt"] = nodes[0]["editedAt"]
	}
	return answer
}

func ghThreads(pull *ghPull, after string) ghObject {
	threads := pull.threads()
	start, _ := strconv.Atoi(after)
	end := min(start+GitHubPageSize, len(threads))
	nodes := []ghObject{}
	for _, first := range threads[start:end] {
		comments := []ghObject{{"fullDatabaseId": strconv.FormatInt(first.id, 10)}}
		nodes = append(nodes, ghObject{"isResolved": first.resolved, "comments": ghObject{"nodes": comments}})
	}
	return ghObject{"nodes": nodes, "pageInfo": ghObject{"hasNextPage": end < len(threads), "endCursor": strconv.Itoa(end)}}
}
