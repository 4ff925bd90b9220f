package traffic

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// secretPlacements each put a secret where a credential goes.
var secretPlacements = []func(e *Exchange, secret string){
	func(e *Exchange, s string) { e.Secrets = []string{s} },
	func(e *Exchange, s string) { e.RequestHeader.Set("Authorization", "Bearer "+s) },
	func(e *Exchange, s string) {
		e.RequestHeader.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+s)))
	},
	func(e *Exchange, s string) { e.RequestHeader.Set("X-Api-Key", s) },
	func(e *Exchange, s string) { e.RequestHeader["x-goog-api-key"] = []string{s} },
	func(e *Exchange, s string) { e.RequestHeader.Set("Cookie", "a=b; sid="+s) },
	func(e *Exchange, s string) { e.ResponseHeader.Set("Set-Cookie", "sid="+s+"; Path=/") },
	func(e *Exchange, s string) {
		e.ResponseHeader.Set("Location", "https://a.test/#access_token="+url.QueryEscape(s))
	},
	func(e *Exchange, s string) { e.URL += "&key=" + url.QueryEscape(s) },
	func(e *Exchange, s string) { e.URL += "&X-Amz-Signature=" + url.QueryEscape(s) },
	func(e *Exchange, s string) { e.URL = strings.Replace(e.URL, "//", "//me:"+url.QueryEscape(s)+"@", 1) },
	func(e *Exchange, s string) {
		e.RequestHeader.Set("Content-Type", "application/x-www-form-urlencoded")
		e.RequestBody = []byte("grant_type=refresh_token&refresh_token=" + url.QueryEscape(s))
	},
	func(e *Exchange, s string) { e.RequestBody = fmt.Appendf(nil, `{"grant_type":"x","code":%q}`, s) },
	func(e *Exchange, s string) { e.RequestBody = fmt.Appendf(nil, `{"a":{"accessToken": %q}}`, s) },
}

// secretRepeats each repeat the secret in a place that is not named as one.
var secretRepeats = []func(e *Exchange, secret string){
	func(e *Exchange, s string) { e.Error = "refused " + s },
	func(e *Exchange, s string) { e.URL += "&note=" + url.QueryEscape(s) },
	func(e *Exchange, s string) { e.ResponseHeader.Set("X-Debug", "got "+s) },
	func(e *Exchange, s string) { e.ResponseBody = []byte("<p>" + s + "</p>") },
	func(e *Exchange, s string) { e.ResponseBody = []byte("\xff\x00" + s) },
	func(e *Exchange, s string) { e.ResponseBody, e.Cut = []byte(`{"detail":"`+s[:len(s)-2]), true },
	func(e *Exchange, s string) {
		e.ResponseBody = fmt.Appendf(nil, `{"error":{"message":"bad\n\u%04x%s"}}`, s[0], strings.ReplaceAll(s[1:], "/", `\/`))
	},
	func(e *Exchange, s string) {
		for _, piece := range []string{"it is " + s[:3], s[3:17], s[17:] + "."} {
			e.ResponseBody = fmt.Appendf(e.ResponseBody, "data: {\"type\":\"content_block_delta\",\"delta\":{\"text\":%q}}\n\n", piece)
		}
	},
}

func TestPropertyNoSecretReachesTheFile(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.+/"
	random, s := rand.New(rand.NewPCG(1, 2)), newStore(t, 0)
	must(s.db.Exec("PRAGMA synchronous = OFF"))
	pack := func(header http.Header, body []byte) []byte {
		encoding := []string{"identity", "gzip", "deflate", "br", "zstd"}[random.IntN(5)]
		header.Set("Content-Encoding", encoding)
		return compress(encoding, body)
	}
	planted := map[string]string{}
	var read strings.Builder
	for p, plant := range secretPlacements {
		for q, echo := range secretRepeats {
			secret := make([]byte, 24+random.IntN(30))
			for i := range secret {
				secret[i] = letters[random.IntN(len(letters))]
			}
			e := Exchange{URL: "https://a.test/v1/messages?beta=true", RequestHeader: http.Header{}, ResponseHeader: http.Header{},
				RequestBody: fmt.Appendf(nil, `{"messages":[{"role":"user","content":"harmless %s"}]}`, secret)}
			plant(&e, string(secret))
			echo(&e, string(secret))
			e.RequestBody, e.ResponseBody = pack(e.RequestHeader, e.RequestBody), pack(e.ResponseHeader, e.ResponseBody)
			record := addAndGet(t, s, e)
			binary, _ := base64.StdEncoding.DecodeString(record.Response.Body)
			read.WriteString(toJSON(record) + string(binary))
			planted[string(secret)] = fmt.Sprintf("plant %d, echo %d", p, q)
		}
	}
	disk := string(diskContents(s))
	if !strings.Contains(disk, "harmless "+mask) {
		t.Fatal("the file does not hold its text in the clear, so a search of it proves nothing")
	}
	all := disk + read.String()
	for secret, how := range planted {
		for at := 0; at+8 <= len(secret); at += 4 {
			if strings.Contains(all, secret[at:at+8]) {
				t.Errorf("%s: %q of %q is kept", how, secret[at:at+8], secret)
			}
		}
	}
}

func TestAKeyIsKnownByItsShapeAlone(t *testing.T) {
	for body, want := range map[string]string{
		"data: sk-abcdefghijklmnop\n\n":                        "data: [redacted]\n\n",
		`password="hunter22" at https://me:pw@a.test`:          `password="[redacted]" at https://me:[redacted]@a.test`,
		`[{"text":"see sk-abcd"},{"text":"efghijklmnop now"}]`: `[{"text":"see [redacted]"},{"text":" now"}]`,
	} {
		if got := newRecord(Exchange{ResponseBody: []byte(body)}).Response.Body; got != want {
			t.Errorf("%q became %q", body, got)
		}
	}
}

// readFile has made-up secrets, which are put together here so that no scanner takes them for a leak.
var (
	readSecrets = []string{
		"QW3E5R7T2Y4U6I2O", "wJa1rXUtnFEMI/K7MDENG/bPxRfiCY8kQz3mVt5d", "4eC39HqLyjWDarjtT1zdp7dc", "hunter2!x",
		"MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj", "MzEfYyjiWA4R4/M2bS1GB4t7NXp98C3S",
	}
	readFile = fmt.Sprintf("id = ASIA%s\naws_secret_access_key = %s\nharmless (sk_live_%s)\n- **Password:** %s\n"+
		"-----BEGIN %[7]s-----\n%[5]s\n%[6]s\n-----END %[7]s-----\n",
		readSecrets[0], readSecrets[1], readSecrets[2], readSecrets[3], readSecrets[4], readSecrets[5], "PRIVATE KEY")
)

func checkNothingRead(t *testing.T, how, shown string) {
	t.Helper()
	for _, secret := range readSecrets {
		for at := 0; at+6 <= len(secret); at++ {
			if strings.Contains(shown, secret[at:at+6]) {
				t.Errorf("%s: a part of %q is left", how, secret)
				break
			}
		}
	}
	if !strings.Contains(shown, "harmless") {
		t.Errorf("%s: the rest of the file is gone from %q", how, shown)
	}
}

func TestWhatAnAgentHasReadIsMasked(t *testing.T) {
	stream := func(event, text string) (body string) {
		for piece := range slices.Chunk([]byte(text), 7) {
			body += "data: " + fmt.Sprintf(event, toJSON(string(piece))) + "\n\n"
		}
		return body
	}
	arguments := toJSON(map[string]string{"content": readFile})
	for how, body := range map[string]string{
		"plain":            readFile,
		"a tool's result":  `{"content":` + toJSON(readFile) + `}`,
		"JSON in JSON":     `{"output":` + toJSON(arguments) + `}`,
		"a tool's input":   `{"input":{"db_password":"hunter2!x","note":"harmless"}}`,
		"streamed text":    stream(`{"delta":{"text":%s}}`, readFile),
		"streamed input":   stream(`{"delta":{"partial_json":%s}}`, arguments),
		"streamed, OpenAI": stream(`{"delta":%s}`, arguments),
	} {
		shown := addAndGet(t, newStore(t, 0), Exchange{ResponseBody: []byte(body)}).Response.Body
		var joined string
		for literal := range literals(shown) {
			if literal.key != "" {
				joined += literal.text()
			}
		}
		checkNothingRead(t, how, shown+joined)
		if !isStream(body) {
			checkNothingRead(t, how+", as it is stored", newRecord(Exchange{RequestBody: []byte(body)}).Request.Body)
		}
	}
}

func TestWhatWasStoredUnmaskedIsNotShown(t *testing.T) {
	s := newStore(t, 0)
	id := addAndGet(t, s, Exchange{RequestBody: []byte("{}")}).ID
	must(s.db.Exec("UPDATE payloads SET request_body = ?1, response_body = ?1", `{"content":`+toJSON(readFile)+`}`))
	checkNothingRead(t, "read again", toJSON(must(s.Get(t.Context(), id))))
}

func TestOnlyCredentialsAreMasked(t *testing.T) {
	const body = `{"max_tokens": 9, "prompt_cache_key":"abcdef123456", "code":"print(12345)", "signature":"c2lnbmF0dXJl", "t":"\u00e9 \/"}`
	exchange := func() Exchange {
		return Exchange{
			URL:           "https://me:pw@a.test/x?alt=sse&key=k1&b=2",
			RequestHeader: http.Header{"X-Api-Key": {"short"}, "Accept": {"*/*"}}, RequestBody: []byte(body),
			ResponseHeader: http.Header{"X-Ratelimit-Remaining-Tokens": {"123456789"}},
			ResponseBody:   []byte(`{"id_token":"t1","note":"a short file:\nsk-abcdefghijklmnop\nend"}`),
		}
	}
	given := exchange()
	got := newRecord(given)
	for _, pair := range [][2]string{
		{got.URL, "https://a.test/x?alt=sse&key=[redacted]&b=2"},
		{toJSON(got.Request.Header), `{"Accept":["*/*"],"X-Api-Key":["[redacted]"]}`},
		{got.Request.Body, body},
		{toJSON(got.Response.Header), `{"X-Ratelimit-Remaining-Tokens":["123456789"]}`},
		{got.Response.Body, `{"id_token":"[redacted]","note":"a short file:\n[redacted]\nend"}`},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got  %s\nwant %s", pair[0], pair[1])
		}
	}
	if !reflect.DeepEqual(given, exchange()) {
		t.Errorf("the caller's exchange became %+v", given)
	}
}
