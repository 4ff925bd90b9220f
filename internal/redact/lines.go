package redact

import "strings"

// Lines returns a function that masks in one line of a long output what Text would.
// It also finds each line of a secret that has several, such as a private key.
func Lines(environ []string) func(line string) string {
	var secrets Strict
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if secretName().MatchString(name) {
			for part := range strings.Lines(value) {
				secrets.remember(strings.TrimSpace(part))
			}
		}
	}
	return func(line string) string {
		if len(line) < shortest {
			return line
		}
		line = secrets.maskKnown(line)
		if Spans(line) == nil {
			return line
		}
		return Text(line, nil)
	}
}
