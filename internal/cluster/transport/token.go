package transport

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"

	"crux/pkg/types"
)

// Token is an invitation, as it travels to the machine that is invited.
type Token struct {
	Address
	Node   string `json:"node"`
	Secret string `json:"secret"`
}

func (t Token) String() string {
	data, _ := json.Marshal(t) // strings alone
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(data)
}

const tokenPrefix = "crux1."

// ParseToken reads a token, which a terminal may have broken into lines.
func ParseToken(text string) (t Token, err error) {
	encoded, ok := strings.CutPrefix(strings.Join(strings.Fields(text), ""), tokenPrefix)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil || json.Unmarshal(data, &t) != nil || t.URL == "" || t.Node == "" {
		return Token{}, types.Invalidf("that is not a whole token; copy all that `crux node invite` printed, from %s on", tokenPrefix)
	}
	return t, nil
}

// InvalidTokenMessage says that an invitation opens nothing.
func InvalidTokenMessage(node string) string {
	return "this token has been used, has expired or was withdrawn; on the hub, `crux node invite " + node + "` prints a new one"
}

// RevokedMessage says that a node's secret opens nothing.
func RevokedMessage(node string) string {
	return "the hub has revoked this node, or given its name to another machine; there, `crux node invite " + node + "` prints a token to join again"
}

// Digest stands for a secret where it is stored or shown.
func Digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
