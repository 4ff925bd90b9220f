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

// loadCertificate returns the hub's certificate, and creates it at first use. Nodes check
// only its public key, so it never has to be renewed.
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

// newCertificate returns a self-signed certificate and its private key, in PEM.
func newCertificate() ([]byte, error) {
	public, private, _ := ed25519.GenerateKey(nil) // the system's random source never fails
	now := time.Now()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "crux hub"}, NotBefore: now, NotAfter: now.AddDate(100, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	data := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	return append(data, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), nil
}

func pinOf(certificate *x509.Certificate) string {
	return Digest(string(certificate.RawSubjectPublicKeyInfo))
}
