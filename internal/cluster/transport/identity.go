package transport

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"crux/internal/fileutil"
	"crux/pkg/types"
)

// loadCertificate returns the hub's certificate, which it makes at first use. Nodes know
// it by its key alone, so it never has to be renewed.
func loadCertificate(path string) (tls.Certificate, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if data, err = newCertificate(); err == nil {
			err = fileutil.Replace(path, data, 0o600)
		}
	}
	if err != nil {
		return tls.Certificate{}, err
	}
	certificate, err := tls.X509KeyPair(data, data)
	if err != nil {
		err = fmt.Errorf("%s: %w; remove it, and invite each node again", path, err)
	}
	return certificate, err
}

func newCertificate() ([]byte, error) {
	public, private, _ := ed25519.GenerateKey(nil) // the system's source never fails
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "crux hub"}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(100, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...),
		errors.Join(err, keyErr)
}

// Token is an invitation, as it travels to the machine that is invited.
type Token struct {
	Address
	Node   string `json:"node"`
	Secret string `json:"secret"`
}

const tokenPrefix = "crux1."

func (t Token) String() string {
	data, _ := json.Marshal(t) // strings alone
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(data)
}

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
