package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/pkg/types"
)

// maxScreenBytes is far more than any pane holds.
const maxScreenBytes = 16 << 20

func (a *app) detectCommand() *cobra.Command {
	var name, title, cursor string
	command := &cobra.Command{
		Use: "detect --plugin PLUGIN", Args: cobra.NoArgs,
		Short: "Read a screen from standard input, and say what state it shows",
		Long:  "The screen may be plain text, or as `tmux capture-pane -e` gives it.",
		Example: "  tmux capture-pane -p -e | crux detect --plugin claude\n" +
			"  printf '>>> ' | crux detect --plugin python --cursor 4,0 --json",
		RunE: func(*cobra.Command, []string) error {
			plugin, err := a.loadPlugin(name)
			if err != nil {
				return err
			}
			screen, err := readScreen(os.Stdin)
			if err != nil {
				return err
			}
			screen.Title = title
			if cursor != "" {
				if screen.Cursor, err = parseCursor(cursor); err != nil {
					return err
				}
			}
			reading := api.ReadingOf(plugin.Read(screen))
			if a.json {
				return printJSON(reading)
			}
			fmt.Println(colorize(stateColour(reading.State), string(reading.State)))
			printField("detail", reading.Detail)
			printEvidence(reading)
			return nil
		},
	}
	command.Flags().StringVar(&name, "plugin", "", "a Go adapter, or a key of generic_plugins")
	command.Flags().StringVar(&title, "title", "", "the pane's title")
	command.Flags().StringVar(&cursor, "cursor", "", "the cursor's column and row, as `X,Y` from 0")
	_ = command.MarkFlagRequired("plugin") // fails only for an unknown flag
	completeFlag(command, "plugin", a.pluginNames)
	return command
}

func parseCursor(text string) (*types.Cursor, error) {
	cursor := &types.Cursor{}
	_, err := fmt.Sscanf(text+"\n", "%d,%d\n", &cursor.X, &cursor.Y)
	if err != nil || min(cursor.X, cursor.Y) < 0 || max(cursor.X, cursor.Y) > 10000 {
		return nil, types.Invalidf("--cursor %q is not a position; write the column and the row from 0, such as 2,37", text)
	}
	return cursor, nil
}

// loadPlugin reads the team file only for a plugin that is not built in.
func (a *app) loadPlugin(name string) (pluginloader.Plugin, error) {
	plugin, err := pluginloader.Load(name, nil)
	if err == nil {
		return plugin, nil
	}
	if cfg, cfgErr := a.loadConfig(); cfgErr == nil {
		plugin, err = pluginloader.Load(name, cfg.Plugins)
	} else if !errors.Is(cfgErr, config.ErrNotFound) {
		return plugin, cfgErr
	}
	if err != nil {
		return plugin, types.Invalidf("%v", err)
	}
	return plugin, nil
}

func readScreen(input io.Reader) (types.Screen, error) {
	capture, err := io.ReadAll(io.LimitReader(input, maxScreenBytes+1))
	if len(capture) > maxScreenBytes {
		return types.Screen{}, types.Invalidf("the input is over %d MiB; give one screen", maxScreenBytes>>20)
	}
	return types.ParseScreen(string(capture)), err
}
