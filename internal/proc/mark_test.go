package proc

import (
	"os"
	"slices"
	"testing"
)

func TestOpeningAMarkDoesNotMarkTheCaller(t *testing.T) {
	dir := t.TempDir()
	for range markDescriptor + 1 {
		file, err := OpenMark(dir, "gate")
		must(t, err)
		t.Cleanup(func() { _ = file.Close() })
	}
	if marks := marksOf(os.Getpid()); slices.Contains(marks, "gate") {
		t.Errorf("this process has the marks %q", marks)
	}
}
