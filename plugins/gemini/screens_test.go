package gemini

import (
	"testing"

	"crux/plugins/internal/screentest"
)

func TestScreens(t *testing.T) { screentest.Run(t, New()) }

func TestRestyledScreensProperty(t *testing.T) { screentest.Restyle(t, New()) }
