package traffic

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"
)

// plants put a secret where a credential goes.
var plants = []func(e *Exchange, secret string){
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

// echoes repeat it where no name gives it away.
var echoes = []func(e *Exchange, secret string){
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
	for p, plant := range plants {
		for q, echo := range echoes {
			secret := make([]byte, 24+random.IntN(30))
			for i := range secret {
				secret[i] = letters[random.IntN(len(letters))]
			}
			e := Exchange{URL: "https://a.test/v1/messages?beta=true", RequestHeader: http.Header{}, ResponseHeader: http.Header{},
				RequestBody: fmt.Appendf(nil, `{"messages":[{"role":"user","content":"harmless %s"}]}`, secret)}
			plant(&e, string(secret))
			echo(&e, string(secret))
			e.RequestBody, e.ResponseBody = pack(e.RequestHeader, e.RequestBody), pack(e.ResponseHeader, e.ResponseBody)
			record := keep(t, s, e)
			binary, _ := base64.StdEncoding.DecodeString(record.Response.Body)
			read.WriteString(encode(record) + string(binary))
			planted[string(secret)] = fmt.Sprintf("plant %d, echo %d", p, q)
		}
	}
	disk := string(onDisk(s))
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
		{encode(got.Request.Header), `{"Accept":["*/*"],"X-Api-Key":["[redacted]"]}`},
		{got.Request.Body, body},
		{encode(got.Response.Header), `{"X-Ratelimit-Remaining-Tokens":["123456789"]}`},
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
