package proxy

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

var (
	// addingVariables name certificates to trust beside a program's own roots.
	addingVariables = []string{"NODE_EXTRA_CA_CERTS"}
	// replacingVariables name all the certificates to trust.
	replacingVariables = []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"}
	// overridingVariables take precedence over those, and over a tool's settings,
	// so they are changed only if the user has set them.
	overridingVariables = []string{"CODEX_CA_CERTIFICATE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "AWS_CA_BUNDLE", "DENO_CERT"}

	// systemBundles are where Debian, Fedora, SUSE, and macOS and Alpine keep their roots.
	systemBundles = []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	}
)

// userRootFiles lists the files of certificates that an environment names.
func userRootFiles(env map[string]string) (files []string) {
	for _, name := range slices.Concat(addingVariables, replacingVariables, overridingVariables) {
		if env[name] != "" {
			files = append(files, env[name])
		}
	}
	return files
}

// writeBundles writes files of certificates that add the authority to what the agent trusts
// already, and returns the variables that name them.
func writeBundles(authority *x509.Certificate, dir string, env map[string]string) (map[string]string, error) {
	var system []byte
	for _, file := range append([]string{env["SSL_CERT_FILE"]}, systemBundles...) {
		system = readCertificates(file)
		if system != nil {
			break
		}
	}
	changes := map[string]string{}
	ours := encodeCertificate(authority.Raw)
	var failed error
	bundle := func(name string, base []byte) {
		changes[name] = filepath.Join(dir, name+".pem")
		failed = errors.Join(failed, os.WriteFile(changes[name], slices.Concat(ours, base), 0o600))
	}
	for _, name := range addingVariables {
		bundle(name, readCertificates(env[name]))
	}
	for _, name := range slices.Concat(replacingVariables, overridingVariables) {
		if own := readCertificates(env[name]); own != nil {
			bundle(name, own)
		} else if slices.Contains(replacingVariables, name) {
			bundle(name, system)
		}
	}
	return changes, failed
}

// readCertificates returns the certificates in a PEM file, without any key that is kept beside them.
// A file that cannot be read has none, just as for the programs that would be given it.
func readCertificates(file string) (all []byte) {
	data, _ := os.ReadFile(file)
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" || block.Type == "TRUSTED CERTIFICATE" {
			all = append(all, pem.EncodeToMemory(block)...)
		}
	}
	return all
}

// rootPool is what the proxy checks servers against: the system's roots and the user's.
func rootPool(files []string) *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	for _, file := range files {
		pool.AppendCertsFromPEM(readCertificates(file))
	}
	return pool
}
