package proc

import (
	"fmt"
	"math"
	"testing"
)

// work uses enough of the processor to be measured.
const work = `i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done`

func TestCPUTimeIsThatOfCommands(t *testing.T) {
	const later = math.MaxInt64
	before := Now()
	for _, test := range []struct {
		name, script string
		since        int64
		counts       bool
	}{
		{"the root's own", `%s; echo 0; read end`, before, false},
		{"a child that has exited", `(%s); echo 0; read end`, later, true},
		{"a newer child", `(%s; echo 0; read end); :`, before, true},
		{"an older child's own", `(%s; echo 0; read end); :`, later, false},
	} {
		root, _ := start(t, "", fmt.Sprintf(test.script, work))
		used := Family{Root: root}.CPUTime(test.since)
		if used > 0 != test.counts {
			t.Errorf("%s: counted %s", test.name, used)
		}
	}
}
