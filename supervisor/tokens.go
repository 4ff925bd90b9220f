package supervisor

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"strings"

	"crux/internal/fileutil"
)

// tokens is the secret from which each agent's API token is derived. It is stored,
// so that a new supervisor accepts the tokens of the agents that it adopts.
type tokens []byte

func loadTokens(path string) (tokens, error) {
	if secret, err := os.ReadFile(path); err == nil && len(secret) > 0 {
		return secret, nil
	}
	secret := []byte(rand.Text())
	return secret, fileutil.Replace(path, secret, 0o600)
}

// of returns an agent's token: its name and a signature of that name.
func (t tokens) of(agent string) string {
	mac := hmac.New(sha256.New, t)
	mac.Write([]byte(agent))
	return hex.EncodeToString([]byte(agent)) + "." + hex.EncodeToString(mac.Sum(nil)[:16])
}

// identify returns the agent that a token belongs to.
func (t tokens) identify(token string) (agent string, ok bool) {
	encoded, _, _ := strings.Cut(token, ".")
	name, err := hex.DecodeString(encoded)
	return string(name), err == nil && hmac.Equal([]byte(token), []byte(t.of(string(name))))
}
