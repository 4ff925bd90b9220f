package checklist

import (
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, c := range cases {
		f.Add(c.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, item := range Parse(source).Items {
			if item.IsOpen && Lead(item.Text) == "" {
				t.Errorf("the item on line %d has no words", item.Line)
			}
		}
	})
}
