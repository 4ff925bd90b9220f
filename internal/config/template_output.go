package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

// maxTemplateOutput limits the text that a route's template produces, including the text in
// its variables. A few variables that double each other would fill the supervisor's memory.
const maxTemplateOutput = 4 << 20

var (
	errTemplateTooLarge = fmt.Errorf("the template makes over %d MiB of text; have it repeat less", maxTemplateOutput>>20)
	digits              = regexp.MustCompile(`\d{1,8}`)
)

// limitedOutput collects a template's output. It fails once that output, together with
// the results of the template's functions, exceeds maxTemplateOutput.
type limitedOutput struct {
	text strings.Builder
	size int
}

func (o *limitedOutput) Write(text []byte) (int, error) {
	o.size += len(text)
	if o.size > maxTemplateOutput {
		return 0, errTemplateTooLarge
	}
	return o.text.Write(text)
}

// functions returns size-limited versions of the text/template functions that produce text.
func (o *limitedOutput) functions() template.FuncMap {
	all := template.FuncMap{"printf": func(format string, args ...any) (string, error) {
		// Each verb can repeat any argument, and each number can be a width.
		estimate := strings.Count(format, "%") * estimateSize(args)
		for _, number := range digits.FindAllString(format, -1) {
			width, _ := strconv.Atoi(number) // a few digits
			estimate += min(width, maxFormatWidth)
		}
		return o.produce(estimate, func() string { return fmt.Sprintf(format, args...) })
	}}
	for name, format := range map[string]func(...any) string{
		"print": fmt.Sprint, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	} {
		all[name] = func(args ...any) (string, error) {
			return o.produce(estimateSize(args), func() string { return format(args...) })
		}
	}
	return all
}

// produce calls format and counts its result. It fails without the call if estimate,
// which errs on the high side, is far too large.
func (o *limitedOutput) produce(estimate int, format func() string) (string, error) {
	if estimate > 8*maxTemplateOutput {
		return "", errTemplateTooLarge
	}
	text := format()
	o.size += len(text)
	if o.size > maxTemplateOutput {
		return "", errTemplateTooLarge
	}
	return text, nil
}

// maxFormatWidth is the largest width that package fmt takes.
const maxFormatWidth = 1e6

// estimateSize estimates the formatted size of args. It counts an int as a width too, as %*d does.
func estimateSize(args []any) (size int) {
	for _, arg := range args {
		if number, ok := arg.(int); ok {
			size += min(max(number, -number), maxFormatWidth)
		}
		size += len(fmt.Sprint(arg))
	}
	return size
}
