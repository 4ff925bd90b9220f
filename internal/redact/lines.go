package redact

import "strings"

// keyPatience is how many lines with nothing of a key end one that has no end marker.
const keyPatience = 20

// Lines returns a function that masks in one line of a long output what Text would. It also
// finds each line of a secret that has several, such as a private key, and so takes the
// lines in order. It may be given the start of a line before the whole.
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
	var key openKey
	return func(line string) string {
		spans := key.next(line)
		if len(line) < shortest {
			return cover(line, spans)
		}
		return Mask(secrets.maskKnown(cover(line, spans)))
	}
}

// openKey follows a private key from line to line.
type openKey struct {
	// patience is 0 outside a key. started says that a long line of it has come.
	patience int
	started  bool
}

func (k *openKey) next(line string) (spans [][2]int) {
	if found := markers(line); found != nil {
		*k = openKey{}
		if found[len(found)-1].begins {
			k.patience = keyPatience
		}
		return nil
	}
	if k.patience == 0 {
		return nil
	}
	k.patience--
	for run := range newView(line).base64Runs(0, len(line)) {
		if run[1]-run[0] >= firstKeyLine {
			*k = openKey{keyPatience, true}
			spans = append(spans, run)
		} else if k.started && run[1] == len(line) && endsKey(line[run[0]:]) {
			spans = append(spans, run)
		}
	}
	return spans
}
