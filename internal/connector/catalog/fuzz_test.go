package catalog

import (
	"strings"
	"testing"
)

// A name in a comment is no declaration, and one in a table is.
func FuzzDeclaredName(f *testing.F) {
	for _, seed := range []string{`short_name = "other"`, "local N = 'a'\nreturn {short_name = N .. 'b'}", `x = "\`, "--[==["} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		_ = declaredName(source, "file")
		comments := "-- " + strings.NewReplacer("\n", "\n-- ", "\r", "\r-- ").Replace(source)
		if got := declaredName("return { short_name = 'mine' }\n"+comments, "file"); got != "mine" {
			t.Errorf("the name is %q", got)
		}
	})
}
