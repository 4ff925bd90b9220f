package transport

import (
	"errors"
	"strings"
	"testing"

	"crux/pkg/types"
)

// A token that is taken survives a terminal's line break, and is refused when it is cut.
func FuzzToken(f *testing.F) {
	f.Add(Token{Address{Team: "shop", URL: "tls://hub.test:4222", Pin: "pin"}, "box", "secret"}.String(), uint8(9))
	f.Add("crux1.e30", uint8(0))
	f.Fuzz(func(t *testing.T, text string, place uint8) {
		token, err := ParseToken(text)
		if err != nil {
			if !errors.Is(err, types.ErrInvalid) || token != (Token{}) {
				t.Errorf("refused with %+v, %v", token, err)
			}
			return
		}
		printed := token.String()
		at := int(place) % len(printed)
		if again, err := ParseToken(printed[:at] + " \r\n" + printed[at:]); err != nil || again != token {
			t.Errorf("%+v came back as %+v, %v", token, again, err)
		}
		if _, err := ParseToken(printed[:at]); err == nil || !strings.Contains(err.Error(), "not a whole token") {
			t.Errorf("the first %d bytes: %v", at, err)
		}
	})
}
