package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const (
	upper        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	alphanumeric = "abcdefghijklmnopqrstuvwxyz0189" + upper
	hex          = "0123456789abcdef"
)

// The keys are drawn here, so that no scanner takes this file for a leak.
func randomString(random *rand.Rand, alphabet string, n int) string {
	letters := make([]byte, n)
	for i := range letters {
		letters[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(letters)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func hasLeaked(secret, shown string) bool {
	for at := 0; at+6 <= len(secret); at++ {
		if strings.Contains(shown, secret[at:at+6]) {
			return true
		}
	}
	return false
}

func TestAVendorsKeyIsFoundWithNoLabel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, key := range [][2]string{
		{"ASIA", randomString(random, upper, 16)}, {"sk_live_", randomString(random, alphanumeric, 24)}, {"rk_live_", randomString(random, alphanumeric, 99)},
		{"glpat-", randomString(random, alphanumeric, 20)}, {"npm_", randomString(random, alphanumeric, 36)}, {"dop_v1_", randomString(random, hex, 64)},
		{"SG.", randomString(random, alphanumeric, 22) + "." + randomString(random, alphanumeric, 43)}, {"hf_", randomString(random, alphanumeric[:26], 34)},
		{"https://hooks.slack.com/services/", randomString(random, alphanumeric, 44)}, {"datadog: ", randomString(random, hex, 40)},
		{"ey", randomString(random, alphanumeric, 30) + ".ey" + randomString(random, alphanumeric, 900) + "." + randomString(random, alphanumeric, 43)},
		{"AKIA" + randomString(random, upper, 16) + ",", randomString(random, alphanumeric+"+/", 40)}, {"whsec_", randomString(random, alphanumeric, 32)},
	} {
		for _, form := range []string{"%s", "use %s.", "(%s)", "**%s**", "|%s|", "<td>%s</td>", "X=%s,Y=1", "a\n%s\nb", "\t%s\r\n"} {
			text := fmt.Sprintf(form, key[0]+key[1])
			for _, text := range []string{text, quote(text), quote(quote(text))} {
				for _, shown := range append(maskEveryWay(text), Command(text, nil)) {
					if hasLeaked(key[1], shown) {
						t.Errorf("%.80q is shown as %.80q", text, shown)
						break
					}
				}
			}
		}
	}
}

func TestAPrivateKeyIsFoundHoweverItIsLaidOut(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var body []string
	for _, n := range []int{64, 64, 64, 10} {
		body = append(body, randomString(random, alphanumeric+"+/", n))
	}
	body[3] += "=="
	for _, kind := range []string{"PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"} {
		lines := append(append([]string{"-----BEGIN " + kind + "-----"}, body...), "-----END "+kind+"-----")
		whole := strings.Join(lines, "\n")
		var numbered, logged string
		mask := Lines(nil)
		for i, line := range lines {
			numbered += fmt.Sprintf("%6d→%s\n", i+1, line)
			mask("web-1 | ") // as a line that has not come whole yet
			logged += mask("web-1 | " + line)
		}
		shown := []string{logged}
		for _, text := range []string{
			whole, quote(whole), quote(quote(whole)), numbered, strings.Join(lines, " "), strings.Join(lines, `\n`), strings.Join(lines, "\r\n+"),
			strings.Join(lines, "\\n\" +\n\t\""), strings.ReplaceAll(quote(whole), "/", `\/`), whole[:len(lines[0])+90], strings.Join(lines[2:], "\n"),
			strings.Replace(whole, "\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n", 1),
		} {
			shown = append(shown, maskEveryWay(text)...)
		}
		for _, shown := range shown {
			if hasLeaked(strings.Join(body, ""), shown) {
				t.Errorf("a part of the key is left in %q", shown)
			}
		}
	}
}

func TestEveryRuleOfTheLibraryCompiles(t *testing.T) {
	if len(rules().all) < 200 {
		t.Fatalf("there are only %d rules", len(rules().all))
	}
	for _, r := range rules().all {
		r.pattern()
	}
}

func image() string {
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

func TestAnImageStaysWhole(t *testing.T) {
	if spans := Spans(image()); spans != nil {
		t.Errorf("%d pieces of it are masked", len(spans))
	}
}

// BenchmarkSpans takes usual texts, and those that make each finder work hardest.
func BenchmarkSpans(b *testing.B) {
	for name, piece := range map[string]string{
		"code":  "func (s *Server) token(key string) error {\n\treturn s.store.Lookup(ctx, request.Header.Get(key))\n}\n",
		"log":   "2026-01-02T03:04:05Z INFO GET /api/v1/orders/3f9a1c0b-7d2e-4f6a-8b1c-3d5e7f9a0b2c status=200 took=12ms\n",
		"image": image(), "labels": "password=", "quotes": `token: "`, "keys": "sk_live_0a1b2c3d4e5f6a7b8c9d ",
		"markers": "-----BEGIN PRIVATE KEY-----", "table": "| password |\n|---|\n",
		"blocks": "  password: |\n", "headings": "Password:\n", "logins": "curl a://b:",
		"programs": "mysql a ", "flags": "mysql;", "sql": "password '", "users": "login: a / ",
	} {
		for _, size := range []int{64 << 10, 512 << 10} {
			text := strings.Repeat(piece, size/len(piece)+1)[:size]
			b.Run(fmt.Sprint(name, "-", size>>10, "KiB"), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					Spans(text)
				}
			})
		}
	}
}
