package redact

import (
	"slices"
	"strings"
	"sync"
)

// remembered holds the secrets that this process masks wherever they appear.
var remembered struct {
	sync.RWMutex
	secrets []string
}

// Remember has every later call in this process mask some secrets, whatever they look like and wherever they came from.
func Remember(secrets ...string) {
	remembered.Lock()
	defer remembered.Unlock()
	for _, secret := range secrets {
		if len(secret) >= minSecretLength && !slices.Contains(remembered.secrets, secret) {
			remembered.secrets = append(remembered.secrets, secret)
		}
	}
}

func rememberedSecrets(text string) (spans [][2]int) {
	remembered.RLock()
	defer remembered.RUnlock()
	for _, secret := range remembered.secrets {
		for end := 0; ; {
			at := strings.Index(text[end:], secret)
			if at < 0 {
				break
			}
			end += at + len(secret)
			spans = append(spans, [2]int{end - len(secret), end})
		}
	}
	return spans
}
