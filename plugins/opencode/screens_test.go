package opencode

import (
	"testing"

	"crux/plugins/internal/screentest"
)

func TestScreens(t *testing.T) { screentest.Run(t, New()) }
