//go:build e2e

package agents_test

import (
	"cmp"
	"strings"
	"testing"

	"crux/pkg/types"
)

// lastMessage uses only the original Praxis API. Its response is the last message, whoever wrote it.
const lastMessage = `
local devtools = require("praxis.devtools")
local adapter = {
  input_selector = "#prompt", message_selector = ".said", timeout_secs = 20,
  check_response_state = function(handle, count)
    return {
      response = praxis.cdp_evaluate(handle, "[...document.querySelectorAll('.said')].pop()?.innerText.trim() || null"),
      is_generating = praxis.cdp_find_elements(handle, "#stop") > 0,
      has_new_messages = praxis.cdp_find_elements(handle, ".said") > count,
    }
  end,
}
return {
  name = "Last", short_name = "last", fingerprint = function() return { available = true } end,
  create_session = function(ctx) return { tab = praxis.cdp_connect(ctx.browser.port, ctx.browser.url) } end,
  session_transact = function(_, state, prompt) return { response = devtools.transact(state.tab, adapter, prompt) } end,
}`

func TestAReplyIsTheWholeAnswerToItsPrompt(t *testing.T) {
	t.Parallel()
	const turned = "failed: the page turned to"
	cut := func(answer, why string) string { return types.Cut(why).Mark(answer) }
	stopped, givenUp := cut("half", "someone stopped the answer in the page"), cut("half", "the page gave up its request for the answer")
	broken := cut("half", "the page's connection broke")
	markdown := "1. **Read** the [manual](https://example.com/manual)\n2. Run `make`\n"
	long := strings.Repeat("Here is some more of a long brief. ", 30) + "\n"
	for name, c := range map[string]struct {
		// message replaces ".said", and signless leaves `generating` out.
		habits, message, script string
		signless                bool
		timeout                 float64
		// variant marks a case that only -thorough runs.
		variant bool
		// turns holds prompts, each followed by its reply.
		turns []string
	}{
		"switch before the answer":  {habits: "routes", turns: []string{"away switch", turned, "say back", "back"}},
		"switch in the answer":      {habits: "routes", turns: []string{"say one", "one", "say half !switch rest", turned}},
		"switch at one address":     {variant: true, turns: []string{"say half !swap rest", turned}},
		"switch, prompts matched":   {variant: true, habits: "skin=named", message: ".line", turns: []string{"away swap", turned}},
		"switch, no prompts":        {variant: true, habits: "mute&routes", turns: []string{"say one", "one", "away switch", turned}},
		"switch to another site":    {variant: true, turns: []string{"say half !leave rest", turned, "say back", "back"}},
		"switch, with a title":      {variant: true, habits: "render&routes", turns: []string{"away switch", turned}},
		"a new address":             {habits: "routes", turns: []string{"say one !rename two", "one two", "say three", "three"}},
		"drawn anew at its address": {habits: "routes", turns: []string{"after remount one", "one", "say two", "two"}},

		"late history":                  {turns: []string{"after history new", "new"}},
		"late history in the answer":    {variant: true, habits: "redraw", turns: []string{"say one !history two", "one two"}},
		"late history, prompts matched": {variant: true, habits: "skin=named", message: ".line", turns: []string{"after history new", "new"}},
		"late history, no prompts":      {variant: true, habits: "mute", turns: []string{"after history new", "new"}},

		"a person asks":                  {signless: true, turns: []string{"asked mine", "mine", "say next", "next"}},
		"a person asks, prompts matched": {variant: true, habits: "skin=named&redraw", message: ".line", signless: true, turns: []string{"asked mine", "mine"}},
		"several messages":               {variant: true, turns: []string{"say one !part two !part three", "one\n\ntwo\n\nthree"}},
		"more than the page keeps":       {habits: "keep=2", turns: []string{"say one !part two !part three", "one\n\ntwo\n\nthree"}},

		"the same again":             {habits: "keep=2", turns: []string{"whole same", "same", "whole same", "same", "say same", "same"}},
		"the same, no sign":          {habits: "keep=2&redraw", signless: true, turns: []string{"whole same", "same", "whole same", "same", "again\nwhole same", "same"}},
		"the same, no prompts":       {variant: true, habits: "keep=1&mute", signless: true, turns: []string{"whole same", "same", "whole same", "same", "say same", "same"}},
		"not the last, drawn anew":   {variant: true, habits: "mute&redraw", signless: true, turns: []string{"say one", "one", "think 1000", "thought"}},
		"the same, only the answer":  {variant: true, habits: "keep=1", turns: []string{"say same", "same", "say same", "same"}},
		"the prompt in other shapes": {variant: true, habits: "render", message: ".line", turns: []string{"say hi", "hi", markdown + "say one", "one", long + "say two", "two", long + "say three", "three", "?", "You wrote ?"}},

		"stopped":               {turns: []string{"say half !stop @never rest", stopped, "say next", "next"}},
		"stopped at once":       {variant: true, turns: []string{"say !stop @never", "failed: before its first word"}},
		"pauses":                {signless: true, turns: []string{"stream one ~1500 two", "one two", "fetch three ~1500 four", "three four"}},
		"given up":              {variant: true, signless: true, turns: []string{"stream half !abort ~", givenUp, "stream half !reload ~", givenUp}},
		"not to be stored":      {variant: true, signless: true, turns: []string{"stream ~no-store one ~80 two", "one two", "stream ~no-store three ~80 four", "three four", "stream ~no-store half !press ~", givenUp}},
		"refused":               {habits: "quiet", signless: true, turns: []string{"stream ~refuse", "failed: status 429"}},
		"by events and sockets": {signless: true, turns: []string{"events one ~1500 two [DONE] ~", "one two", "socket three ~1500 four", "three four"}},
		"broken":                {signless: true, turns: []string{"stream half !drawn ~break", broken}},
		"never ends":            {variant: true, signless: true, timeout: 5, turns: []string{"stream half ~", cut("half", "the page went silent while its request was still open")}},
		"hangs up at the end":   {variant: true, signless: true, turns: []string{"stream whole ~100 [DONE] ~", "whole"}},
		"other requests":        {habits: "noisy", signless: true, turns: []string{"stream whole", "whole"}},
		"other requests, sign":  {variant: true, habits: "noisy", turns: []string{"say whole", "whole"}},

		"broken after a part": {habits: "sign", turns: []string{
			`stream half {"finish_reason":""} !drawn ~break`, broken, `stream half {"type":"content_block_stop"} !drawn ~break`, broken,
			`stream whole {"type":"message_stop"} !drawn ~break`, "whole",
		}},
		"a socket ends":          {signless: true, turns: []string{"socket half ~break", broken, "socket whole ~close", "whole"}},
		"refused, but reported":  {turns: []string{"stream ~refuse", "failed: status 429"}},
		"sends less than shows":  {habits: "sign&slice=400", turns: []string{long + "post one", "failed: sent only the start", "post two", "two"}},
		"sends less, compressed": {variant: true, habits: "sign&slice=400&pack=gzip", turns: []string{long + "post one", "failed: sent only the start"}},
		"reports only the start": {variant: true, habits: "sign&brief&render&pack=deflate", turns: []string{long + "post one", "one"}},
		"drawn after its stream": {habits: "sign&lag", turns: []string{"stream one ~100 two three", "one two three"}},
		"no sign in a step":      {habits: "sign", turns: []string{"stream one !hide ~1700 two", "one two"}},
		"a sign, and no hang-up": {variant: true, habits: "sign", turns: []string{`stream whole {"type":"end"} !hide ~`, "whole"}},

		"off the screen":  {variant: true, habits: "lazy", turns: []string{"say one !part two", "one\n\ntwo"}},
		"utility classes": {variant: true, habits: "skin=bootstrap", message: ".line", turns: []string{"say one", "one", "say two", "two"}},
		"struck and numbered": {habits: "html", turns: []string{
			"whole <p>keep it</p><ol start=3><li><i hidden>keep</i><del>keep <b>none</b></del> keep all</li><li><p>go</p></li></ol>",
			"keep it\n\n3. ~~keep none~~ keep all\n\n4. go",
		}},

		"a script's turn": {script: lastMessage, turns: []string{
			"say one", "one", "say half !stop @never", stopped, "stream one ~1000 two", "one two", "say half !switch rest", turned,
		}},
	} {
		if c.variant && !*thorough {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.open("/new?" + c.habits)
			page := plainPage(s.URL + "/new?" + c.habits)
			page.Message, page.Timeout = cmp.Or(c.message, page.Message), cmp.Or(c.timeout, page.Timeout)
			if c.signless {
				page.Generating = ""
			}
			a, err := open(t, cmp.Or(c.script, builtIn(t, "browser")), t.TempDir(), page)
			must(t, err)
			for i := 0; i < len(c.turns); i += 2 {
				a.want(c.turns[i], c.turns[i+1])
			}
			if sent := s.Prompts(); len(sent)-strings.Count(strings.Join(sent, ""), "to a person") != len(c.turns)/2 {
				t.Errorf("the page was sent %.80q", sent)
			}
		})
	}
}

// Reading a message computes the style of each element in it, which is slow for a long answer.
func TestAnEarlierPartIsNotReadAtEachPoll(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := start(t, t.TempDir(), plainPage(s.URL+"/"))
	a.ask(`js {
		const { get } = Object.getOwnPropertyDescriptor(HTMLElement.prototype, "innerText");
		window.reads = 0;
		Object.defineProperty(HTMLElement.prototype, "innerText", { get() {
			const parts = document.querySelectorAll(".said");
			if (this === parts[0] && parts.length > 1 && document.querySelector("#stop")?.checkVisibility()) reads++;
			return get.call(this);
		} });
	}`)
	a.want("say one !part two three four five", "one\n\ntwo three four five")
	a.want("js reads <= 1", "true")
}
