package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"crux/internal/traffic"
	"crux/internal/ui/format"
)

func (a *app) trafficExportCommand() *cobra.Command {
	var query traffic.Query
	var output string
	command := &cobra.Command{
		Use: "export", Args: cobra.NoArgs,
		Short:   "Write the recorded exchanges as HAR",
		Long:    "A browser's developer tools open the file. It holds no credentials, but all prompts and answers.",
		Example: "  crux traffic export --output team.har\n  crux traffic export --agent lead | jq .log.entries",
		RunE: a.withTraffic(func(command *cobra.Command, _ []string, store *traffic.Store) (err error) {
			var written int
			write := func(w io.Writer) (err error) {
				written, err = store.WriteHAR(command.Context(), w, query, version())
				return err
			}
			if output == "" || output == "-" {
				err = write(os.Stdout)
			} else if err = writePrivately(output, write); err != nil {
				err = fmt.Errorf("write %s: %w", output, err)
			} else {
				err = a.printResult(map[string]any{"path": output, "exchanges": written}, "Wrote %s to %s.", format.Count(written, "exchange"), output)
			}
			if err == nil && written == 0 {
				printNote("%s", a.describeNoTraffic(query))
			}
			return err
		}),
	}
	a.trafficAgentFlag(command, &query.Agent)
	command.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, which only you can read")
	return command
}

// writePrivately replaces a file once the new one is whole. A pipe or a device is written as it is.
func writePrivately(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".crux-*.har")
	if err != nil {
		return errors.Unwrap(err) // without the temporary name
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
