package mockapi

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
)

// newTLSServer speaks HTTP/2 too, as the real APIs do.
func newTLSServer(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.StartTLS()
	return server
}

// CertificatePEM returns the certificate that a client must trust to reach a server from StartTLS.
func (s *Server) CertificatePEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.http.Certificate().Raw}))
}
