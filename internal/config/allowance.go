package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

// maxMade bounds the text that a route's template makes, its variables included:
// a few that double each other would fill the supervisor's memory.
const maxMade = 4 << 20

var (
	errTooMuch = fmt.Errorf("the template makes over %d MiB of text; have it repeat less", maxMade>>20)
	digits     = regexp.MustCompile(`\d{1,8}`)
)

// allowance takes a template's output, and counts it together with what its functions return.
type allowance struct {
	text strings.Builder
	made int
}

func (a *allowance) Write(text []byte) (int, error) {
	a.made += len(text)
	if a.made > maxMade {
		return 0, errTooMuch
	}
	return a.text.Write(text)
}

// functions stands in for those of text/template that make text.
func (a *allowance) functions() template.FuncMap {
	all := template.FuncMap{"printf": func(format string, args ...any) (string, error) {
		// Each verb can repeat any argument, and each number can be a width.
		most := strings.Count(format, "%") * sizeOf(args)
		for _, number := range digits.FindAllString(format, -1) {
			width, _ := strconv.Atoi(number) // a few digits
			most += min(width, widest)
		}
		return a.count(most, func() string { return fmt.Sprintf(format, args...) })
	}}
	for name, produce := range map[string]func(...any) string{
		"print": fmt.Sprint, "println": fmt.Sprintln, "html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	} {
		all[name] = func(args ...any) (string, error) {
			return a.count(sizeOf(args), func() string { return produce(args...) })
		}
	}
	return all
}

// count does not even try if a generous guess at the size is far too large.
func (a *allowance) count(guess int, produce func() string) (string, error) {
	if guess > 8*maxMade {
		return "", errTooMuch
	}
	text := produce()
	a.made += len(text)
	if a.made > maxMade {
		return "", errTooMuch
	}
	return text, nil
}

// widest is the largest width that package fmt takes.
const widest = 1e6

// sizeOf takes a number for a width, which it is to %*d.
func sizeOf(args []any) (size int) {
	for _, arg := range args {
		if number, ok := arg.(int); ok {
			size += min(max(number, -number), widest)
		}
		size += len(fmt.Sprint(arg))
	}
	return size
}
