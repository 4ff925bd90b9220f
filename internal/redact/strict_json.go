package redact

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
)

// holdsSecretValues reports whether any value in the object under a key may be a secret.
func holdsSecretValues(key string) bool {
	key = strings.ToLower(key)
	return slices.Contains([]string{"env", "envs", "environment"}, key) || strings.HasSuffix(key, "headers")
}

// LearnFrom learns the secrets in decoded JSON, and in strings of JSON within it.
func (s *Strict) LearnFrom(tree any) { s.learn("", tree, false) }

func (s *Strict) learn(key string, tree any, suspect bool) {
	switch tree := tree.(type) {
	case map[string]any:
		for name, child := range tree {
			s.learn(name, child, holdsSecretValues(key))
		}
	case []any:
		flag := key
		for _, child := range tree {
			s.learn(flag, child, false)
			flag = key
			arg, _ := child.(string)
			if key == "args" && isFlag(arg) {
				flag = arg
			}
		}
	case string:
		var inner any
		if strings.HasPrefix(tree, "{") && json.Unmarshal([]byte(tree), &inner) == nil {
			s.learn("", inner, false)
			return
		}
		// A variable may as well hold a plain word or a folder, which have to stay readable elsewhere.
		if suspect && strings.ContainsFunc(tree, unicode.IsDigit) && !strings.ContainsAny(tree, "/~") {
			s.remember(tree)
		}
		if !strings.HasPrefix(tree, "--") {
			s.Learn(key, tree)
		}
		scheme, token, _ := strings.Cut(tree, " ")
		if suspect && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
			s.remember(token)
		}
	}
}

// Tree returns a masked copy of decoded JSON of any shape.
func (s *Strict) Tree(tree any) any { return s.maskTree("", tree, false) }

func (s *Strict) maskTree(key string, tree any, hidden bool) any {
	hidden = hidden || holdsSecretValues(key) || IsSecretName(key) || key == "content" || key == "contents"
	switch tree := tree.(type) {
	case map[string]any:
		masked := make(map[string]any, len(tree))
		for name, child := range tree {
			masked[s.Line(name)] = s.maskTree(name, child, hidden)
		}
		return masked
	case []any:
		// Any list may be a command line.
		words := make([]string, len(tree))
		for i, child := range tree {
			words[i], _ = child.(string)
		}
		masked := make([]any, len(tree))
		for i, word := range s.Args(words) {
			masked[i] = s.maskTree("", tree[i], hidden)
			if word != words[i] && masked[i] != mask {
				masked[i] = word
			}
		}
		return masked
	case string:
		// Several lines are likely a file, in a format that is not known here.
		if hidden || strings.Contains(strings.TrimSpace(tree), "\n") {
			return mask
		}
		return s.Line(tree)
	case bool, nil:
		return tree
	}
	if hidden {
		return mask
	}
	return tree
}
