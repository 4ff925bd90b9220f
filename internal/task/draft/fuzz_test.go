package draft

import "testing"

func FuzzReply(f *testing.F) {
	f.Add(jsonPlan)
	f.Add(tidyPlan)
	f.Fuzz(func(t *testing.T, reply string) {
		if d := shop.read(reply); len(d.Faults) == 0 && len(d.Tasks) == 0 {
			t.Fatalf("no task and no fault in %q", d.Text)
		}
	})
}
