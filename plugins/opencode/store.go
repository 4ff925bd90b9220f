package opencode

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"net/url"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the driver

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
