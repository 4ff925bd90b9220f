package connector_test

import (
	"os"
	"testing"

	"crux/internal/connector"
)

func TestMain(m *testing.M) {
	// The tests start this binary as their worker.
	if len(os.Args) == 2 && os.Args[1] == connector.WorkerCommand {
		_ = connector.Serve() // the parent sees that the worker has ended
		return
	}
	m.Run()
}
