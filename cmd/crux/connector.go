package main

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"crux/internal/config"
	"crux/internal/connector/catalog"
	"crux/pkg/types"
)

// projectRoot returns the folder of the project that -C is in.
func (a *app) projectRoot() string {
	if path, err := config.Find(a.dir); err == nil {
		return config.Root(path)
	}
	// A project can have scripts before it has a team file.
	root, _ := filepath.Abs(a.dir)
	return root
}

// findScript finds the connector that a command names.
func (a *app) findScript(name string) (catalog.Script, error) {
	script, err := catalog.Received("").FindKnown(name, a.projectRoot())
	return script, asUsageError(err)
}

// asUsageError makes a wrong name of a connector bad usage.
func asUsageError(err error) error {
	if errors.Is(err, catalog.ErrUnknown) || errors.Is(err, catalog.ErrDisabled) {
		return types.Invalidf("%v", err)
	}
	return err
}

// completeConnectors completes a first argument that names a connector.
func (a *app) completeConnectors(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completeFirstArg(func() []string { return catalog.Names(a.projectRoot()) })(command, args, typed)
}
