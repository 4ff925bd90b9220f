package access

import (
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
)

func (s *site) GitEnv(ctx context.Context) []string {
	var addresses []string
	for _, direction := range []string{"--no-push", "--push"} {
		text, _ := s.git().Output(ctx, "remote", "get-url", direction, "--", s.cfg.Remote)
		if isWeb(parseAddress(text)) {
			addresses = append(addresses, text)
		}
	}
	if len(addresses) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connect(ctx) != nil { // each time, since no refusal of git's is seen here
		return nil
	}
	for _, address := range addresses {
		if s.needsToken(ctx, address) {
			section := "http." + s.location.URL + "/."
			return s.env.withGitConfig(
				[2]string{section + "extraHeader", "Authorization: Basic " + basicLogin(s.token)},
				[2]string{section + "followRedirects", "false"}, // git would send the header wherever one leads
			)
		}
	}
	return nil
}

// needsToken reports whether an address is on the site, and has no credentials of its own.
func (s *site) needsToken(ctx context.Context, text string) bool {
	address := parseAddress(text)
	_, hasPassword := address.User.Password()
	address.User = nil
	if hasPassword || !strings.HasPrefix(address.String(), s.location.address().String()+"/") {
		return false
	}
	// A workflow's checkout leaves such a header, and GitHub refuses a request that has two.
	header, _ := s.git().Query(ctx, "config", "--get-urlmatch", "http.extraHeader", address.String())
	return !strings.HasPrefix(strings.ToLower(header), "authorization:")
}

// basicLogin returns a token in the form that git's side of both forges takes. Neither looks at the name.
func basicLogin(token string) string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}

// withGitConfig returns the variables that give git the settings of e, and then some more keys and values. It
// repeats those of e, which git does not inherit if one holds the token.
func (e environment) withGitConfig(more ...[2]string) (variables []string) {
	var settings [][2]string
	count, _ := strconv.Atoi(e.get("GIT_CONFIG_COUNT"))
	for i := range count {
		settings = append(settings, [2]string{e.get(fmt.Sprint("GIT_CONFIG_KEY_", i)), e.get(fmt.Sprint("GIT_CONFIG_VALUE_", i))})
	}
	settings = append(settings, more...)
	for i, setting := range settings {
		variables = append(variables, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return append(variables, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
}
