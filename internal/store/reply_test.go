package store

import (
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
)

func TestALongReplyIsWholeAndFound(t *testing.T) {
	s := open(t, tempPath(t))
	parts := func() (count int) {
		must(t, s.forEachRow(`SELECT count(*) FROM reply_parts`, nil, scanRow(&count)))
		return count
	}
	m := doneMessage(1, "m1", time.Now().AddDate(-1, 0, 0))
	m.Key = "key"
	add(t, s, m)
	for _, c := range []struct {
		reply string
		parts int
	}{
		{strings.Repeat("x", replyPartSize-3) + " Needle\n" + strings.Repeat("語", replyPartSize/2), 2},
		{strings.Repeat("\x80", replyPartSize+1) + " needle", 1},
		{"a short needle", 0},
		{strings.Repeat("ab ", replyPartSize/2) + "needles", 1},
	} {
		m.Reply = c.reply
		must(t, s.Commit(&Batch{Changed: []*Message{m}}))
		one, err := s.Message("m1")
		must(t, err)
		found, err := s.Messages(types.MessageFilter{Search: "needle"})
		must(t, err)
		keyed, err := s.MessagesByKey(m.From, m.Key)
		must(t, err)
		if len(found) != 1 || found[0].Reply != c.reply || one.Reply != c.reply || keyed[0].Reply != c.reply || parts() != c.parts {
			t.Errorf("%.20q: %d found, %d of %d bytes, %d parts", c.reply, len(found), len(one.Reply), len(c.reply), parts())
		}
	}
	if clipped, err := s.Messages(types.MessageFilter{TruncateAt: 4}); err != nil || clipped[0].Reply != "ab a…" || listIDs(t, s, types.MessageFilter{Search: "thread"}) != "" {
		t.Errorf("clipped to %.20q, %v", clipped[0].Reply, err)
	}
	pruneAll(t, s, time.Now(), day, day)
	if parts() != 0 {
		t.Error("pruning left parts")
	}
}
