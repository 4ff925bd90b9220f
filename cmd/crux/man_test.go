package main

import "testing"

func TestRoffLeavesNoRequestInText(t *testing.T) {
	got, want := escapeRoff(".crux/x\n.br \\n --to 'a'\n'b"), `\&.crux/x`+"\n"+`\&.br \en \-\-to \(aqa\(aq`+"\n"+`\(aqb`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
