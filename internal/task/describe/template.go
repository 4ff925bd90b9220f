package describe

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"crux/internal/markdown"
)

const templateName = "pull_request_template"

// templateFolders are the folders, "." for the top, in which Forgejo, Gitea or GitHub looks for a template.
// Those that only one forge reads come first, since a repository has them for that forge.
var templateFolders = []string{".forgejo", ".gitea", ".github", ".", "docs"}

var templateExtensions = []string{".md", ".markdown", ".txt", "", ".yaml", ".yml"}

// FindTemplate returns the one of a repository's files that is its pull request template, or "".
// Of a folder of templates it takes the default or the only one; with several, the choice is a person's.
func FindTemplate(files []string) string {
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !strings.Contains(strings.ToLower(file), templateName) })
	find := func(stem string) string {
		for _, extension := range templateExtensions {
			at := slices.IndexFunc(files, func(file string) bool { return strings.EqualFold(file, stem+extension) })
			if at >= 0 {
				return files[at]
			}
		}
		return ""
	}
	var single, ofSeveral string
	for _, folder := range templateFolders {
		stem := path.Join(folder, templateName)
		single = cmp.Or(single, find(stem))
		ofSeveral = cmp.Or(ofSeveral, find(stem+"/default"), find(stem+"/"+templateName), onlyFileIn(stem, files))
	}
	return cmp.Or(single, ofSeveral)
}

func onlyFileIn(folder string, files []string) string {
	inside := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !strings.EqualFold(path.Dir(file), folder) })
	if len(inside) != 1 {
		return ""
	}
	return inside[0]
}

// ParseTemplate returns the Markdown of a template's file.
func ParseTemplate(file, content string) string {
	content = markdown.Clean(content)
	extension := strings.ToLower(path.Ext(file))
	if extension == ".yaml" || extension == ".yml" {
		return formAsMarkdown(content)
	}
	return strings.TrimSpace(markdown.WithoutFrontMatter(content))
}

// formAsMarkdown turns a form, which Gitea and Forgejo take as a template, into the headings that they make of it.
func formAsMarkdown(content string) string {
	var form struct {
		Body []struct {
			Type       string
			Attributes struct {
				Label, Description, Value string
				Options                   []any
			}
		}
	}
	if yaml.Unmarshal([]byte(content), &form) != nil { // the forge does not use it either
		return ""
	}
	var blocks []string
	for _, field := range form.Body {
		a := field.Attributes
		if field.Type == "markdown" {
			blocks = append(blocks, asComment(a.Value))
			continue
		}
		var boxes []string
		for _, option := range a.Options {
			if box, isMap := option.(map[string]any); isMap {
				option = box["label"]
			}
			if label, isText := option.(string); isText {
				boxes = append(boxes, "- [ ] "+label)
			}
		}
		blocks = append(blocks, "### "+a.Label, asComment(a.Description), a.Value, strings.Join(boxes, "\n"))
	}
	return paragraphs(blocks...)
}

func asComment(text string) string {
	if text == "" {
		return ""
	}
	return "<!-- " + strings.TrimSpace(text) + " -->"
}

var (
	heading = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:#{1,6}[ \t].+|\*\*.+\*\*:?|\S.*\n[=-]{3,})[ \t]*$`)
	})
	summaryHeading = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)summary|description|overview|describe|\bwhat\b.*\b(do|does|changed?|changes)\b|^\W*(proposed )?(what|changes)\W*$`)
	})
	tickedBox = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([ \t>]*(?:[-*+]|\d+[.)])[ \t]+)\[[xX]\]`) })
)

// follow returns a description that has a template's headings. One that was not written from the template goes
// under the heading that asks for a summary, or else on top. The template's boxes then stay empty.
func follow(template, description string) string {
	template = tickedBox().ReplaceAllString(dropComments(template), "$1[ ]")
	if isWrittenFrom(template, description) {
		return description
	}
	for _, at := range heading().FindAllStringIndex(template, -1) {
		if summaryHeading().MatchString(template[at[0]:at[1]]) {
			return paragraphs(template[:at[1]], closeFence(description), template[at[1]:])
		}
	}
	return paragraphs(closeFence(description), template)
}

// isWrittenFrom reports whether a description has at least half of a template's headings or, if the template has
// none, of its lines.
func isWrittenFrom(template, description string) bool {
	wanted := heading().FindAllString(template, -1)
	if wanted == nil {
		wanted = strings.FieldsFunc(template, func(r rune) bool { return r == '\n' })
	}
	var lines []string
	for line := range strings.Lines(description) {
		lines = append(lines, wordsOf(line))
	}
	found := 0
	for _, mark := range wanted {
		words := wordsOf(mark)
		if slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, words) }) {
			found++
		}
	}
	return description != "" && found*2 >= len(wanted)
}

var markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[xX]\]|[^\pL\pN]`) })

// wordsOf returns a line without its spaces, its markup and its tick.
func wordsOf(line string) string { return strings.ToLower(markup().ReplaceAllString(line, "")) }
