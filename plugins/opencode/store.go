package opencode

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"crux/internal/fileutil"
	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

const queryTimeout = 5 * time.Second

// userDir returns OpenCode's folder under one of the XDG base folders, which it uses on macOS
// too.
func userDir(getenv func(string) string, variable, fallback string) string {
	return filepath.Join(cmp.Or(getenv(variable), filepath.Join(getenv("HOME"), fallback)), "opencode")
}

func dataDir(getenv func(string) string) string {
	return userDir(getenv, "XDG_DATA_HOME", ".local/share")
}

func storePath(getenv func(string) string) string {
	return kit.ResolvePath(dataDir(getenv), cmp.Or(getenv("OPENCODE_DB"), "opencode.db"))
}

// query reads OpenCode's store, and decodes each row's one column of JSON.
// Any failure gives no rows, as the store may be absent or of another version.
func query[T any](path, statement string, args ...any) []T {
	source := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=busy_timeout(2000)"}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	rows, err := db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var data []byte
		var value T
		if rows.Scan(&data) != nil || json.Unmarshal(data, &value) != nil {
			return nil
		}
		all = append(all, value)
	}
	if rows.Err() != nil {
		return nil
	}
	return all
}

// canResume reports whether the session began in workdir. OpenCode runs a session's tools in the
// folder where it began, even if that folder is gone.
func canResume(session, workdir string, getenv func(string) string) bool {
	if session == "" {
		return false
	}
	dirs := query[string](storePath(getenv), `SELECT json_quote(directory) FROM session WHERE id = ?`, session)
	return len(dirs) > 0 && (dirs[0] == workdir || fileutil.Same(dirs[0], workdir))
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

// Usage adds up the model's answers in a session and in those of its subagents.
func (Plugin) Usage(session string, getenv func(string) string) (types.Usage, bool) {
	answers := query[struct {
		Session, ModelID string
		Summary          bool
		Tokens           struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
	}](storePath(getenv), `
		WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT s.id FROM session s JOIN family ON s.parent_id = family.id)
		SELECT json_set(data, '$.session', session_id) FROM message
		WHERE session_id IN family AND data ->> 'role' = 'assistant' ORDER BY time_created, id`, session)
	usage := types.Usage{Models: map[string]types.Tokens{}}
	for _, answer := range answers {
		t := answer.Tokens
		tokens := types.Tokens{Input: t.Input, Output: t.Output + t.Reasoning, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write}
		if tokens.Total() == 0 {
			continue
		}
		usage.Models[answer.ModelID] = usage.Models[answer.ModelID].Plus(tokens)
		switch {
		case answer.Session != session:
		case answer.Summary:
			usage.Context = t.Output // a compaction replaces what it read
		default:
			usage.Context = tokens.Total()
		}
	}
	return usage, len(answers) > 0
}
