package supervisor

import (
	"crux/internal/environ"
	"crux/internal/redact"
	"crux/internal/task"
	"crux/internal/task/forge/access"
)

// renewSite has the next use of the forge look for its token anew.
func (t *tasks) renewSite() {
	everyUp := t.s.environ // it is replaced, and never changed
	t.board.Forge = task.Forge{
		Site: access.NewSite(string(t.s.host.Project), t.board.Work.Forge, environ.All()),
		Mask: func(text string) string { return redact.Text(text, everyUp) },
	}
}
