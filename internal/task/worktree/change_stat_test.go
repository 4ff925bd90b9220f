package worktree

import (
	"fmt"
	"testing"
)

func TestStatCountsEachKindOfChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `seq 30 >old; seq 100 102 >gone; git add .; git commit -qm more`)
	f.doTask("t", `git mv old moved; echo 31 >>moved; rm gone; echo more >>a; printf 'x\0y' >zeros; seq 2 >":tab	and é"`)
	f.want(fmt.Sprint(must(f.Stat(t.Context(), f.describe("t").Change))), "{["+
		"{:tab\tand é added  2 0 false} {a modified  1 0 false} {gone deleted  0 3 false} "+
		"{moved renamed old 1 0 false} {zeros added  0 0 true}] 5 4 3}")
}
