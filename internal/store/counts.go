package store

import (
	"database/sql"

	"crux/pkg/types"
)

// Counts says how much a store holds.
type Counts struct {
	Messages     int `json:"messages"`
	OpenMessages int `json:"open_messages"`
	Tasks        int `json:"tasks"`
	OpenTasks    int `json:"open_tasks"`
	Events       int `json:"events"`
}

// Counts counts the store's rows.
func (s *Store) Counts() (counts Counts, err error) {
	const query = `SELECT (SELECT count(*) FROM messages),
		(SELECT count(*) FROM messages WHERE ` + isOpen + `),
		(SELECT count(*) FROM events)`
	err = s.forEachRow(query, nil, scanRow(&counts.Messages, &counts.OpenMessages, &counts.Events))
	if err != nil {
		return counts, err
	}
	err = s.forEachRow(`SELECT task ->> 'status' FROM tasks`, nil, func(rows *sql.Rows) error {
		var status types.TaskStatus
		err := rows.Scan(&status)
		counts.Tasks++
		if !status.HasEnded() {
			counts.OpenTasks++
		}
		return err
	})
	return counts, err
}
