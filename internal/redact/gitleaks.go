package redact

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// Vendors' API keys are found with the rules of gitleaks, but not with its scanner. That compiles all
// rules at once, and runs a rule over the whole text if its keyword is anywhere in it. Here a rule is
// compiled when it is first needed, and runs only around a word that could be a key.

// rule is one rule of gitleaks' configuration file.
type rule struct {
	ID, Regex, Path string
	// Keywords are in lower case. Every match contains one of them.
	Keywords    []string
	SecretGroup int
	// Entropy is the number of bits per byte that a secret must exceed.
	Entropy    float64
	Allowlists []struct{ Regexes []string }

	pattern    lazyPattern
	exceptions []lazyPattern
}

// replacedRules are skipped, since this package finds their secrets in more forms, and in linear time.
var replacedRules = []string{"generic-api-key", "private-key", "curl-auth-header", "curl-auth-user"}

// extraRules are for keys that gitleaks does not know.
var extraRules = []*rule{{ID: "webhook-signing-secret", Regex: `\bwhsec_[\w+/=]{24,}`, Keywords: []string{"whsec_"}}}

// proseReplacements are pairs of old and new text in the rules' regexps. The first lets a key end at
// any punctuation, where gitleaks expects it to end as in code. The second drops a prefix that does
// not affect the secret, and takes most of a match's time.
var proseReplacements = []string{`(?:[\x60'"\s;]|\\[nr]|$)`, `(?:[^\w+/]|$)`, `[\w.-]{0,50}?`, ""}

type keyword struct {
	text string
	rule *rule
}

type ruleSet struct {
	all []*rule
	// keywords is indexed by slot.
	keywords [1 << 10][]keyword
}

// keywordBucket hashes a text's first two bytes.
func keywordBucket(text string) int { return int(text[0]&31)<<5 | int(text[1]&31) }

var rules = sync.OnceValue(func() *ruleSet {
	var file struct{ Rules []*rule }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		panic(err) // the text is part of the program
	}
	set := &ruleSet{}
	adapt := strings.NewReplacer(proseReplacements...)
	for _, r := range append(file.Rules, extraRules...) {
		if r.Path != "" || slices.Contains(replacedRules, r.ID) {
			continue
		}
		r.pattern = lazyRegexp(adapt.Replace(r.Regex))
		for _, list := range r.Allowlists {
			for _, exception := range list.Regexes {
				r.exceptions = append(r.exceptions, lazyRegexp(exception))
			}
		}
		for _, text := range r.Keywords {
			set.keywords[keywordBucket(text)] = append(set.keywords[keywordBucket(text)], keyword{text, r})
		}
		set.all = append(set.all, r)
	}
	return set
})

// rulesFor returns the rules that have a keyword in a text.
func (s *ruleSet) rulesFor(lower string) (named []*rule) {
	for ; len(lower) >= 2; lower = lower[1:] {
		for _, k := range s.keywords[keywordBucket(lower)] {
			if strings.HasPrefix(lower, k.text) && !slices.Contains(named, k.rule) {
				named = append(named, k.rule)
			}
		}
	}
	return named
}

const (
	// A longer word is data, such as an image.
	maxKeyLength = 16 << 10
	// keyContextLength is how far before a key its vendor's name, or its own first part, may start.
	keyContextLength = 160
)

func couldBeKey(word string) bool {
	if len(word) < 16 || len(word) > maxKeyLength {
		return false
	}
	return hasDigit(word) || len(word) >= 32 && strings.Count(word, ".") < 2
}

func (s scanner) vendorKeys() (spans [][2]int) {
	for _, window := range s.candidateWindows() {
		from, to := window[0], window[1]
		for _, r := range rules().rulesFor(s.lower[from:to]) {
			for _, at := range r.pattern().FindAllStringSubmatchIndex(s.text[from:to], -1) {
				start, end := r.secretSpan(at)
				if r.accepts(s.text[from+start : from+end]) {
					spans = append(spans, [2]int{from + start, from + end})
				}
			}
		}
	}
	return spans
}

// candidateWindows returns the spans of the words that could be keys, each with the text that leads up to it.
func (s scanner) candidateWindows() (windows [][2]int) {
	for start := 0; start < len(s.text); {
		end := s.skip(start, isTokenByte)
		if couldBeKey(s.text[start:end]) {
			from := start - len(s.lineBefore(start, keyContextLength))
			last := len(windows) - 1
			if last >= 0 && from < windows[last][1] && end-windows[last][0] < 4*keyContextLength {
				windows[last][1] = end
			} else {
				windows = append(windows, [2]int{from, end})
			}
		}
		start = end + 1
	}
	return windows
}

// secretSpan picks the secret from a match's groups. It skips a short group, which is only a part of the secret.
func (r *rule) secretSpan(at []int) (start, end int) {
	for group := max(r.SecretGroup, 1); 2*group < len(at); group++ {
		if at[2*group+1]-at[2*group] >= 12 {
			return at[2*group], at[2*group+1]
		}
	}
	return at[0], at[1]
}

func (r *rule) accepts(secret string) bool {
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
