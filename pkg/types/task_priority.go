package types

import (
	"slices"
	"strconv"
	"strings"
)

// ParseTaskPriority reads a task's priority: a whole number, or one of the words that messages take.
// Those stand for -1 (low), 0 (normal), 1 (high) and 2 (critical).
func ParseTaskPriority(text string) (int, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if i := slices.Index(Priorities, Priority(word)); i >= 0 {
		return i - slices.Index(Priorities, PriorityNormal), nil
	}
	n, err := strconv.ParseInt(word, 10, 32)
	if err != nil {
		return 0, Invalidf("%q is not a priority; write a whole number, where higher goes first, or low, normal, high or critical", text)
	}
	return int(n), nil
}
