package redact

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// The vendors' keys are known by the rules of gitleaks. Its own scanner compiles them all at
// once, and runs one over a whole text for a keyword anywhere. Here a rule is compiled when it
// is first needed, and runs only around a word that could be a key.

// rule has the fields of gitleaks' file.
type rule struct {
	ID, Regex, Path string
	// Keywords are in lower case. Any match has one.
	Keywords    []string
	SecretGroup int
	// Entropy is what a secret exceeds, in bits per byte.
	Entropy    float64
	Allowlists []struct{ Regexes []string }

	pattern    lazyPattern
	exceptions []lazyPattern
}

// replaced are the rules whose secrets are found here in more forms, and in linear time.
var replaced = []string{"generic-api-key", "private-key", "curl-auth-header", "curl-auth-user"}

// added are keys that gitleaks does not know.
var added = []*rule{{ID: "webhook-signing-secret", Regex: `\bwhsec_[\w+/=]{24,}`, Keywords: []string{"whsec_"}}}

// forProse lets a key end at any punctuation, where gitleaks expects it to end as in code. It
// also drops a start that changes no secret, and takes most of a match's time.
var forProse = []string{`(?:[\x60'"\s;]|\\[nr]|$)`, `(?:[^\w+/]|$)`, `[\w.-]{0,50}?`, ""}

type keyword struct {
	text string
	rule *rule
}

type ruleSet struct {
	all []*rule
	// keywords is indexed by slot.
	keywords [1 << 10][]keyword
}

// slot hashes a text's first two bytes.
func slot(text string) int { return int(text[0]&31)<<5 | int(text[1]&31) }

var rules = sync.OnceValue(func() *ruleSet {
	var file struct{ Rules []*rule }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		panic(err) // the text is part of the program
	}
	set := &ruleSet{}
	adapt := strings.NewReplacer(forProse...)
	for _, r := range append(file.Rules, added...) {
		if r.Path != "" || slices.Contains(replaced, r.ID) {
			continue
		}
		r.pattern = lazy(adapt.Replace(r.Regex))
		for _, list := range r.Allowlists {
			for _, exception := range list.Regexes {
				r.exceptions = append(r.exceptions, lazy(exception))
			}
		}
		for _, text := range r.Keywords {
			set.keywords[slot(text)] = append(set.keywords[slot(text)], keyword{text, r})
		}
		set.all = append(set.all, r)
	}
	return set
})

// namedIn returns the rules that have a keyword in a text.
func (s *ruleSet) namedIn(lower string) (named []*rule) {
	for ; len(lower) >= 2; lower = lower[1:] {
		for _, k := range s.keywords[slot(lower)] {
			if strings.HasPrefix(lower, k.text) && !slices.Contains(named, k.rule) {
				named = append(named, k.rule)
			}
		}
	}
	return named
}

const (
	// A longer word is data, such as an image.
	longestKey = 16 << 10
	// reach is how far before a key its vendor's name, or its own first part, may start.
	reach = 160
)

func couldBeKey(word string) bool {
	if len(word) < 16 || len(word) > longestKey {
		return false
	}
	return hasDigit(word) || len(word) >= 32 && strings.Count(word, ".") < 2
}

func (v view) vendorKeys() (spans [][2]int) {
	for _, window := range v.windows() {
		from, to := window[0], window[1]
		for _, r := range rules().namedIn(v.lower[from:to]) {
			for _, at := range r.pattern().FindAllStringSubmatchIndex(v.text[from:to], -1) {
				start, end := r.secretOf(at)
				if r.takes(v.text[from+start : from+end]) {
					spans = append(spans, [2]int{from + start, from + end})
				}
			}
		}
	}
	return spans
}

// windows returns the words that could be keys, each with what leads up to it.
func (v view) windows() (windows [][2]int) {
	for start := 0; start < len(v.text); {
		end := v.skip(start, isToken)
		if couldBeKey(v.text[start:end]) {
			from := start - len(v.lineBefore(start, reach))
			if last := len(windows) - 1; last >= 0 && from < windows[last][1] && end-windows[last][0] < 4*reach {
				windows[last][1] = end
			} else {
				windows = append(windows, [2]int{from, end})
			}
		}
		start = end + 1
	}
	return windows
}

// secretOf picks from a match's groups. A first group that is short is only a part of the secret.
func (r *rule) secretOf(at []int) (start, end int) {
	for group := max(r.SecretGroup, 1); 2*group < len(at); group++ {
		if at[2*group+1]-at[2*group] >= 12 {
			return at[2*group], at[2*group+1]
		}
	}
	return at[0], at[1]
}

func (r *rule) takes(secret string) bool {
	excepts := func(exception lazyPattern) bool { return exception().MatchString(secret) }
	return entropy(secret) > r.Entropy && !slices.ContainsFunc(r.exceptions, excepts)
}

func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
