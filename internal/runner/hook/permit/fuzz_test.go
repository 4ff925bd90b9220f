package permit

import (
	"slices"
	"testing"
)

// No line gets through without a rule, and none takes another command along.
func FuzzAllows(f *testing.F) {
	for _, seed := range slices.Concat(everyday, needsAPerson) {
		f.Add(seed)
	}
	rules := worktree(f)
	f.Fuzz(func(t *testing.T, line string) {
		if (Rules{Dir: rules.Dir}).Allows(line, "") {
			t.Errorf("%q is let through with no rule", line)
		}
		if rules.Allows("rm x; "+line, "") || rules.Allows(line, "") && rules.Allows(line+"\n\nrm x", "") {
			t.Errorf("%q takes a command along", line)
		}
	})
}
