package redact

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

// BenchmarkFolder counts the places that are masked in the text files under
// $REDACT_FOLDER. With -v it prints them. Tests are left out, since they hold made-up secrets.
func BenchmarkFolder(b *testing.B) {
	folder := os.Getenv("REDACT_FOLDER")
	if folder == "" {
		b.Skip("REDACT_FOLDER names no folder")
	}
	var texts []string
	size, lines := 0, 0
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.Contains(path[len(folder):], "test") {
			return err
		}
		data, err := os.ReadFile(path)
		if text := string(data); utf8.ValidString(text) && len(text) < 1<<20 {
			texts = append(texts, text)
			size += len(text)
			lines += strings.Count(text, "\n")
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(size))
	masked := 0
	for b.Loop() {
		masked = 0
		for _, text := range texts {
			for _, span := range Spans(text) {
				masked++
				if testing.Verbose() {
					b.Logf("%q %.50q", text[max(span[0]-40, 0):span[0]], text[span[0]:span[1]])
				}
			}
		}
	}
	b.ReportMetric(float64(lines), "lines")
	b.ReportMetric(float64(masked), "masked")
}
