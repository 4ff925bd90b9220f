//go:build e2e

package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 256) {
		return
	}
	request := func(query, body string) *http.Request {
		return httptest.NewRequest(http.MethodPost, "/api/test?"+query, strings.NewReader(body))
	}
	// A body that is not UTF-8 is refused only after it has been read whole, and needs no parsing.
	limittest.Edge(t, "Body of a web request", "larger than 8 MiB", func(n int) error {
		_, err := decode[struct{}](httptest.NewRecorder(), request("", strings.Repeat("\xff", n)))
		if strings.Contains(err.Error(), "UTF-8") {
			return nil
		}
		return err
	})
	limittest.Edge(t, "Chats open on the web page", "close one", func(n int) (err error) {
		for all := new(chats); n > 0 && err == nil; n-- {
			err = all.add(fmt.Sprint(n), nil)
		}
		return err
	})
	limittest.Edge(t, "Screens in one web request", "from 1 to 128", func(n int) error {
		var query string
		for i := range n {
			query += fmt.Sprint("&name=", i)
		}
		_, err := screenNames(request(query, ""))
		return err
	})
	limittest.Edge(t, "Items in one web list", "fewer", func(n int) error {
		if queryOf(request(fmt.Sprint("last=", n), "")).last() < n {
			return errors.New("fewer")
		}
		return nil
	})
}
