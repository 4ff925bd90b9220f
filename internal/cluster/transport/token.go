package transport

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"

	"crux/pkg/types"
)

// Token is an invitation, which a person copies to the invited machine.
type Token struct {
	Address
	Node   string `json:"node"`
	Secret string `json:"secret"`
}

func (t Token) String() string {
	data, _ := json.Marshal(t) // it has only strings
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

// InvalidTokenMessage is the refusal of an invitation that is no longer valid.
func InvalidTokenMessage(node string) string {
	return "this token has been used, has expired or was withdrawn; on the hub, `crux node invite " + node + "` prints a new one"
}

// RevokedMessage is the refusal of a node whose secret is no longer valid.
func RevokedMessage(node string) string {
	return "the hub has revoked this node, or given its name to another machine; " +
		"there, `crux node invite " + node + "` prints a token to join again"
}

// Digest returns the hash that is stored or sent in place of a secret.
func Digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
