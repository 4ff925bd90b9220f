package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

// maxTemplateOutput bounds the text that a route's template makes, its variables included:
// a few that double each other would fill the supervisor's memory.
const maxTemplateOutput = 4 << 20

var (
	errTemplateTooLarge = fmt.Errorf("the template makes over %d MiB of text; have it repeat less", maxTemplateOutput>>20)
	digits              = regexp.MustCompile(`\d{1,8}`)
)

// limitedOutput takes a template's output, and counts it together with what its functions return.
type limitedOutput struct {
	text strings.Builder
	size int
}

func (a *limitedOutput) Write(text []byte) (int, error) {
	a.size += len(text)
	if a.size > maxTemplateOutput {
		return 0, errTemplateTooLarge
	}
	return a.text.Write(text)
}

// functions stands in for those of text/template that make text.
func (a *limitedOutput) functions() template.FuncMap {
	all := template.FuncMap{"printf": func(format string, args ...any) (string, error) {
		// Each verb can repeat any argument, and each number can be a width.
		most := strings.Count(format, "%") * estimateSize(args)
		for _, number := range digits.FindAllString(format, -1) {
			width, _ := strconv.Atoi(number) // a few digits
			most += min(width, maxFormatWidth)
		}
		return a.produce(most, func() string { return fmt.Sprintf(format, args...) })
	}}
	for name, produce := range map[string]func(...any) string{
		"print": fmt.Sprint, "println": fmt.Sprintln, "html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	} {
		all[name] = func(args ...any) (string, error) {
			return a.produce(estimateSize(args), func() string { return produce(args...) })
		}
	}
	return all
}

// produce does not even try if a generous guess at the size is far too large.
func (a *limitedOutput) produce(guess int, produce func() string) (string, error) {
	if guess > 8*maxTemplateOutput {
		return "", errTemplateTooLarge
	}
	text := produce()
	a.size += len(text)
	if a.size > maxTemplateOutput {
		return "", errTemplateTooLarge
	}
	return text, nil
}

// maxFormatWidth is the largest width that package fmt takes.
const maxFormatWidth = 1e6

// estimateSize takes a number for a width, which it is to %*d.
func estimateSize(args []any) (size int) {
	for _, arg := range args {
		if number, ok := arg.(int); ok {
			size += min(max(number, -number), maxFormatWidth)
		}
		size += len(fmt.Sprint(arg))
	}
	return size
}
