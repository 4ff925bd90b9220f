package dash

import (
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

func TestTheColumnsThatShow(t *testing.T) {
	failed := task{ID: "a", Status: types.TaskFailed}
	proposed := task{ID: "b", Status: types.TaskProposed}
	for _, test := range []struct {
		width int
		tasks []task
		want  string
	}{
		{200, []task{failed}, "Needs you, Waiting, Working, Checking, Ended"},
		{200, []task{failed, proposed}, "Needs you, Waiting, Working, Checking, Proposed, Ended"},
		{80, []task{failed, proposed}, "Needs you, Waiting, Working, Checking, Proposed"},
		{30, []task{failed, proposed}, "Needs you, Proposed"},
		{15, []task{failed, proposed}, "Proposed"},
	} {
		v := tasksView{selectedID: "b"}
		v.setTasks(api.TaskList{Tasks: test.tasks})
		var names []string
		for _, column := range v.shownColumns(test.width) {
			names = append(names, columnNames[column])
		}
		if got := strings.Join(names, ", "); got != test.want {
			t.Errorf("at %d: got %q, want %q", test.width, got, test.want)
		}
	}
}
