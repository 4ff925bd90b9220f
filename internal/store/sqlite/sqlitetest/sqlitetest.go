// Package sqlitetest runs a test on the database files that earlier releases wrote.
package sqlitetest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

var release = flag.Bool("release", false, "write the fixture of the latest format, if it is missing")

// Released names the fixtures testdata/released/NAME-FORMAT.db, one for each format from First to Latest.
type Released struct {
	Name          string
	First, Latest int
	// Write makes the fixture of the latest format. It runs only with -release, and only if that file is missing.
	Write func(t *testing.T, path string)
}

// Run calls test, as a subtest, with a copy of each fixture.
func (r Released) Run(t *testing.T, test func(t *testing.T, format int, path string)) {
	if _, err := os.Stat(r.fixture(r.Latest)); err != nil && *release {
		r.Write(t, r.fixture(r.Latest))
	}
	for format := r.First; format <= r.Latest; format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			data, err := os.ReadFile(r.fixture(format))
			if err != nil {
				t.Fatal(err)
			}
			path := filepath.Join(t.TempDir(), r.Name+".db")
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			test(t, format, path)
		})
	}
}

func (r Released) fixture(format int) string {
	return fmt.Sprintf("testdata/released/%s-%d.db", r.Name, format)
}
