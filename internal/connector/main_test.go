package connector_test

import (
	"os"
	"testing"

	"crux/internal/connector"
)

func TestMain(m *testing.M) {
	connector.ServeIfWorker()
	os.Exit(m.Run())
}
