package opencode

import (
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
	"crux/plugins"
)

// canResume reports whether the session began in workdir. OpenCode runs a session's tools in the
// folder where it began, even if that folder is gone.
func canResume(session, workdir string, getenv func(string) string) bool {
	if session == "" {
		return false
	}
	dirs := query[string](storePath(getenv), `SELECT json_quote(directory) FROM session WHERE id = ?`, session)
	return len(dirs) > 0 && (dirs[0] == workdir || fileutil.SameFile(dirs[0], workdir))
}

// CurrentSession finds the session that received the sender line. After a person's turn it uses
// the pane's title, if only one session of the folder has that title.
func (Plugin) CurrentSession(probe plugins.Probe) (string, bool) {
	dir, err := filepath.EvalSymlinks(probe.Workdir)
	if err != nil {
		return "", false
	}
	const here = `s.parent_id IS NULL AND s.directory IN (?1, ?2)`
	var found []string
	title, titled := strings.CutPrefix(probe.Screen.Title, "OC | ")
	switch {
	case probe.SenderLine != "":
		found = query[string](storePath(probe.Getenv), `
			SELECT json_quote(s.id)
			FROM (SELECT id FROM session s WHERE `+here+` ORDER BY time_updated DESC LIMIT 100) s
			CROSS JOIN message m ON m.session_id = s.id AND m.data ->> 'role' = 'user'
			CROSS JOIN part p ON p.message_id = m.id AND instr(p.data ->> 'text', ?3) = 1
			ORDER BY m.time_created DESC LIMIT 1`, probe.Workdir, dir, probe.SenderLine)
	case titled:
		// A long title is cut, and ends in an ellipsis.
		found = query[string](storePath(probe.Getenv), `
			SELECT json_quote(id) FROM session s
			WHERE `+here+` AND (title = ?3 OR length(title) > 40 AND instr(title, ?4) = 1) LIMIT 2`,
			probe.Workdir, dir, title, strings.TrimSuffix(title, "…"))
	}
	if len(found) != 1 {
		return "", false
	}
	return found[0], true
}
