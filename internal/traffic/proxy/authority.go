package proxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// loadAuthority returns the project's certificate authority, and creates it at first use.
func loadAuthority(path string) (tls.Certificate, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createAuthority(path); err != nil {
			return tls.Certificate{}, fmt.Errorf("make a certificate authority: %w", err)
		}
	}
	authority, err := readAuthority(path)
	if err != nil {
		return authority, fmt.Errorf("%s: %w; delete it, and crux makes a new one", path, err)
	}
	return authority, nil
}

func readAuthority(path string) (tls.Certificate, error) {
	authority, err := tls.LoadX509KeyPair(path, path)
	if err != nil {
		return authority, err
	}
	if time.Now().After(authority.Leaf.NotAfter) {
		return authority, errors.New("it has expired")
	}
	return authority, os.Chmod(path, 0o600) // a copy of the project may have lost the mode
}

// createAuthority puts key and certificate in one file, and links that into place.
// Of several agents that start at once, one wins, and none sees half a file.
func createAuthority(path string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "crux proxy " + rand.Text()[:8]},
		NotBefore: time.Now().AddDate(0, 0, -30), NotAfter: time.Now().AddDate(10, 0, 0),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "authority-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(append(encodeCertificate(certificate), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}
