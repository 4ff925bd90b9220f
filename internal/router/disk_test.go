package router

import (
	"database/sql"
	"path/filepath"
	"time"

	"crux/internal/config"
	"crux/internal/store"
)

var (
	start         = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	defaultLimits = config.Limits{MaxHops: 20, MaxAttempts: 10, MaxQueue: 10000}
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// disk is a real store that can be made to refuse writes.
type disk struct {
	*store.Store
	t    tester
	path string
}

func newDisk(t tester, dir string) *disk {
	d := &disk{t: t, path: filepath.Join(dir, "crux.db")}
	d.reopen()
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

func (d *disk) reopen() {
	if d.Store != nil {
		must(d.t, d.Close())
	}
	var err error
	d.Store, err = store.Open(d.path)
	must(d.t, err)
}

// setFull fails commits at their events, which come last, so that the rest has to be undone.
func (d *disk) setFull(full bool) {
	if full {
		d.exec(`CREATE TRIGGER IF NOT EXISTS no_room BEFORE INSERT ON events BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
	} else {
		d.exec(`DROP TRIGGER IF EXISTS no_room`)
	}
}

func (d *disk) exec(statement string) {
	db, err := sql.Open("sqlite", d.path+"?_pragma=synchronous(OFF)")
	must(d.t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	must(d.t, err)
}
