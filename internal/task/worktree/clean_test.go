package worktree

import (
	"fmt"
	"strings"
	"testing"
)

func TestLeftovers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.doTask("moved", "touch one")
	f.land("moved")
	f.agent("touch later")
	f.doTask("open", "touch two")
	f.doTask("held", "touch three")
	f.land("held")
	f.doTask("done", "touch four")
	f.land("done")
	f.user("git checkout -q crux/dev/held")
	activity := TeamActivity{IsRunning: true, Agents: []string{"dev"}, Branches: map[string]string{"crux/dev/open": "open"}}
	var kept []string
	for _, left := range must(f.Leftovers(t.Context(), func() (TeamActivity, error) { return activity, nil })) {
		if left.InUse || left.Unsaved {
			kept = append(kept, fmt.Sprint(strings.TrimPrefix(left.Name, f.top+"-crux"), ":", left.InUse))
		} else {
			must(0, f.Remove(t.Context(), left))
		}
	}
	f.want(strings.Join(kept, " "), "/dev:true crux/dev/held:true crux/dev/moved:false crux/dev/open:true")
	f.want(f.agent("git status --porcelain; ls .. four"), "four ..: dev")
	f.begin("next", false)
	f.want(f.user("git for-each-ref --format='%(refname:lstrip=4)' refs/heads/crux"), "held moved next open")
}

func TestABranchIsKeptWhileItsWorkIsUncommitted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.begin("failed", false)
	f.agent("touch hours-of-work")
	var kept []string
	for _, left := range must(f.Leftovers(t.Context(), func() (TeamActivity, error) { return TeamActivity{}, nil })) {
		kept = append(kept, fmt.Sprint(left.Kind, ":", left.Unsaved))
	}
	f.want(strings.Join(kept, " "), "worktree:true branch:true")
}
