package transport

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"crux/internal/fileutil"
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

func pinOf(certificate *x509.Certificate) string {
	return Digest(string(certificate.RawSubjectPublicKeyInfo))
}
