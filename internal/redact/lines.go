package redact

import "strings"

// maxKeyGapLines is how many lines without key data end a private key that has no end marker.
const maxKeyGapLines = 20

// Lines returns a function that masks one line of a long output as Text would. It also finds each
// line of a secret that has several, such as a private key, so it must get the lines in order.
// It may be given the start of a line before the whole line.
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
	var key keyTracker
	return func(line string) string {
		spans := key.next(line)
		if len(line) < minSecretLength {
			return maskSpans(line, spans)
		}
		return Mask(secrets.maskKnown(maskSpans(line, spans)))
	}
}

// keyTracker follows a private key from line to line.
type keyTracker struct {
	// linesLeft is how many more lines may pass without key data. It is 0 outside a key.
	linesLeft int
	// hasStarted means that a full line of the key has come.
	hasStarted bool
}

// next takes the next line, and returns the key data in it.
func (k *keyTracker) next(line string) (spans [][2]int) {
	if found := findMarkers(line); found != nil {
		*k = keyTracker{}
		if found[len(found)-1].isBegin {
			k.linesLeft = maxKeyGapLines
		}
		return nil
	}
	if k.linesLeft == 0 {
		return nil
	}
	k.linesLeft--
	for run := range newScanner(line).base64Runs(0, len(line)) {
		if run[1]-run[0] >= minFirstKeyLine {
			*k = keyTracker{maxKeyGapLines, true}
			spans = append(spans, run)
		} else if k.hasStarted && run[1] == len(line) && couldEndKey(line[run[0]:]) {
			spans = append(spans, run)
		}
	}
	return spans
}
