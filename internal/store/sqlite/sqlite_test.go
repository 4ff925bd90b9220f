package sqlite

import (
	"path/filepath"
	"testing"
)

func TestAFailedMigrationLeavesTheOldFormat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	db := Connect(path, "_pragma=synchronous(OFF)")
	defer db.Close()
	const first, second = "CREATE TABLE a (x);", "CREATE TABLE b (x);"
	for _, step := range []struct {
		migrations []string
		fails      bool
		format     int
	}{
		{[]string{first}, false, 1},
		{[]string{first, second, "no SQL;"}, true, 1},
		{[]string{first, second}, false, 2},
	} {
		schema := Schema{Migrations: step.migrations}
		migrateErr := schema.Migrate(db, path)
		format, err := schema.Format(db, path)
		if err != nil || (migrateErr != nil) != step.fails || format != step.format {
			t.Fatalf("%q gave %v, and then format %d, %v", step.migrations, migrateErr, format, err)
		}
	}
}
