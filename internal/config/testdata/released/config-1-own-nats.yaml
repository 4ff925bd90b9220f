# These keys cannot stand beside hub.listen.
hub: {url: "tls://nats.example.com:4222", creds: hub.creds, ca: ca.pem}
