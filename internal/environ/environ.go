// Package environ keeps secrets from this process's children.
//
// A withheld variable is taken out of the process's real environment, so no child inherits it, however
// it is started. Only Get and All still see it. Its value is masked by package redact. Nothing is ever given back.
package environ

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"crux/internal/redact"
)

// A shorter value may equal a secret, or be part of another value, by chance.
const (
	minEqualLength     = 8
	minContainedLength = 16
)

var (
	mu sync.Mutex
	// names and secrets say what to withhold.
	names, secrets []string
	// held has the variables that were taken out.
	held = map[string]string{}
)

// Withhold takes out some variables, and every other that holds the value of one, now and in each later Set.
func Withhold(variables ...string) {
	mu.Lock()
	defer mu.Unlock()
	if all := union(names, variables); len(all) > len(names) {
		names = all
		apply(current())
	}
}

// WithholdSecret takes out every variable that holds a secret, now and in each later Set.
func WithholdSecret(secret string) {
	mu.Lock()
	defer mu.Unlock()
	addSecret(secret)
	apply(current())
}

// Set replaces the environment. A variable that was taken out keeps its value if entries lacks it.
func Set(entries []string) {
	mu.Lock()
	defer mu.Unlock()
	variables := maps.Clone(held)
	maps.Copy(variables, parse(entries))
	apply(variables)
}

// Get is like os.Getenv, but also sees what is withheld.
func Get(name string) string {
	mu.Lock()
	defer mu.Unlock()
	if value, isHeld := held[name]; isHeld {
		return value
	}
	return os.Getenv(name)
}

// All is like os.Environ, but also has what is withheld.
func All() []string {
	mu.Lock()
	defer mu.Unlock()
	entries := os.Environ()
	for _, name := range slices.Sorted(maps.Keys(held)) {
		entries = append(entries, name+"="+held[name])
	}
	return entries
}

// Held returns the names of the variables that were taken out.
func Held() []string {
	mu.Lock()
	defer mu.Unlock()
	return slices.Sorted(maps.Keys(held))
}

// Filter returns the entries of another environment that a child may have.
func Filter(entries []string) []string {
	mu.Lock()
	defer mu.Unlock()
	withheld := pick(parse(entries))
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, isWithheld := withheld[name]
		return isWithheld
	})
}

func parse(entries []string) map[string]string {
	variables := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return variables
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// The callers of the functions below hold mu.

func current() map[string]string {
	variables := parse(os.Environ())
	maps.Copy(variables, held)
	return variables
}

func addSecret(secret string) {
	secret = strings.TrimSpace(secret)
	if len(secret) >= minEqualLength {
		secrets = union(secrets, []string{secret})
		redact.Remember(secret)
	}
}

// apply makes variables the environment. What is withheld never enters it, since a child may start at any moment.
func apply(variables map[string]string) {
	for _, name := range names {
		addSecret(variables[name])
	}
	held = pick(variables)
	maps.DeleteFunc(variables, func(name, _ string) bool {
		_, isHeld := held[name]
		return isHeld
	})
	for name, value := range variables {
		_ = os.Setenv(name, value) // it fails only for a name that no program could use
	}
	for name := range parse(os.Environ()) {
		if _, isWanted := variables[name]; !isWanted {
			_ = os.Unsetenv(name) // it cannot fail on Unix
		}
	}
}

var gitSetting = regexp.MustCompile(`^GIT_CONFIG_(KEY|VALUE)_\d+$`)

// pick returns those of the variables that are to be withheld.
func pick(variables map[string]string) map[string]string {
	picked := map[string]string{}
	for name, value := range variables {
		isInValue := func(secret string) bool {
			return strings.TrimSpace(value) == secret || len(secret) >= minContainedLength && strings.Contains(value, secret)
		}
		if !slices.Contains(names, name) && !slices.ContainsFunc(secrets, isInValue) {
			continue
		}
		picked[name] = value
		if count, isSet := variables["GIT_CONFIG_COUNT"]; isSet && gitSetting.MatchString(name) {
			picked["GIT_CONFIG_COUNT"] = count // git refuses to run if a setting that it counts is missing
		}
	}
	return picked
}
