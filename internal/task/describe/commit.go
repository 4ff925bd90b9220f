package describe

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"crux/internal/markdown"
)

var (
	// closes matches what both forges take as closing an issue.
	closes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|\s)(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)\.?(?:\s|$)`)
	})
	trailerBlock = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\n(?:\n[\w-]+: .+)+$`) })
	// knownTrailer matches the lines of a commit's message that a pull request does not repeat.
	knownTrailer = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^(?:crux-[a-z]+|[a-z-]+-by|change-id): .*\n?|^closes #\d+$`)
	})
)

// ClosedIssues returns the numbers of the issues that a commit's message or a pull request's body closes.
func ClosedIssues(text string) (issues []int) {
	for _, match := range closes().FindAllStringSubmatch(text, -1) {
		if number, err := strconv.Atoi(match[1]); err == nil {
			issues = append(issues, number)
		}
	}
	return issues
}

// WithClosing returns a commit's message that closes an issue.
func WithClosing(message string, issue int) string {
	if slices.Contains(ClosedIssues(message), issue) {
		return message
	}
	trailers := trailerBlock().FindString(message) // git sees them only in the last paragraph
	return fmt.Sprintf("%s\n\nCloses #%d%s", strings.TrimSuffix(message, trailers), issue, trailers)
}

// commitBody returns a commit's message without its subject and its trailers.
func commitBody(message string) string {
	_, body, _ := strings.Cut(strings.TrimSpace(markdown.Clean(message)), "\n")
	return strings.TrimSpace(knownTrailer().ReplaceAllString(body, ""))
}
