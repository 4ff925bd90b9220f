package forgetest

import (
	"fmt"
	"hash/crc32"
	"maps"
	"net/url"
	"strings"
	"time"
)

// These are the objects that many answers hold, with the fields that GitHub's description requires.

// ghAssociation is that of every author, since it says nothing of write access.
const ghAssociation = "MEMBER"

func (g *GitHub) apiURL(format string, args ...any) string {
	return g.site.URL + "/api/v3/repos/" + ghFullName + fmt.Sprintf(format, args...)
}

func (g *GitHub) pageURL(format string, args ...any) string {
	return g.site.URL + "/" + ghFullName + fmt.Sprintf(format, args...)
}

// ghWith adds fields to an object.
func ghWith(object ghObject, more ...ghObject) ghObject {
	for _, fields := range more {
		maps.Copy(object, fields)
	}
	return object
}

// ghURLs returns a field NAME_url, under an address, for each word of names.
func ghURLs(address, names string) ghObject {
	fields := ghObject{}
	for name := range strings.FieldsSeq(names) {
		fields[name+"_url"] = address + "/" + name
	}
	return fields
}

// ghLinks returns the field _links, for each word of names.
func ghLinks(address, names string) ghObject {
	links := ghObject{}
	for name := range strings.FieldsSeq(names) {
		links[name] = ghObject{"href": address}
	}
	return ghObject{"_links": links}
}

// ghAll returns a field with the same value for each word of names.
func ghAll(value any, names string) ghObject {
	fields := ghObject{}
	for name := range strings.FieldsSeq(names) {
		fields[name] = value
	}
	return fields
}

func ghNode(id int64) ghObject {
	return ghObject{"id": id, "node_id": fmt.Sprint("N_", id)}
}

// ghNumber gives a name an id.
func ghNumber(name string) int64 {
	return int64(crc32.ChecksumIEEE([]byte(name)))
}

// ghOrNull returns nil for a zero value.
func ghOrNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// ghEpoch is when the repository and the apps were made.
var ghEpoch = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

func ghUserType(login string) string {
	switch {
	case login == ghOwner:
		return "Organization"
	case strings.HasSuffix(login, "[bot]"):
		return "Bot"
	}
	return "User"
}

func (g *GitHub) userJSON(login string) ghObject {
	address := g.site.URL + "/api/v3/users/" + url.PathEscape(login)
	return ghWith(ghNode(ghNumber(login)),
		ghObject{"login": login, "type": ghUserType(login), "site_admin": false, "gravatar_id": "", "url": address},
		ghURLs(address, "avatar events followers following gists html organizations received_events repos starred subscriptions"))
}

func (g *GitHub) appJSON(slug string) ghObject {
	return ghWith(ghNode(ghNumber(slug)),
		ghObject{"slug": slug, "name": slug, "owner": g.userJSON(ghOwner), "description": nil, "permissions": ghObject{}, "events": []string{}},
		ghURLs(g.site.URL+"/apps/"+slug, "external html"),
		ghAll(ghEpoch, "created_at updated_at"))
}

// repositoryJSON describes the repository, or someone's fork of it.
func (g *GitHub) repositoryJSON(owner string) ghObject {
	fullName := owner + "/" + ghName
	return ghWith(ghNode(ghNumber(fullName)),
		ghObject{"name": ghName, "full_name": fullName, "owner": g.userJSON(owner), "fork": owner != ghOwner, "default_branch": ghDefaultBranch},
		ghObject{"url": g.apiURL(""), "html_url": g.pageURL(""), "clone_url": g.CloneURL(""), "has_issues": true},
		ghURLs(g.apiURL(""), `archive assignees blobs branches collaborators comments commits compare contents contributors
			deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
			languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription svn tags teams trees`),
		ghAll(false, "private archived disabled has_discussions has_downloads has_pages has_projects has_wiki"),
		ghAll(0, "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count"),
		ghAll(nil, "description homepage language license mirror_url"),
		ghAll(ghEpoch, "created_at updated_at pushed_at"))
}
