package main

import (
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"crux/docs"
	"crux/internal/config"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Args: cobra.NoArgs,
		Short: "Print the team file's JSON Schema, for editors",
		Long: "An editor with yaml-language-server completes and checks a team file that starts\n" +
			"with this line:\n\n  # yaml-language-server: $schema=config.schema.json",
		Example: "  crux schema >.crux/config.schema.json",
		RunE: func(*cobra.Command, []string) error {
			encoder := json.NewEncoder(os.Stdout)
			encoder.SetEscapeHTML(false)
			encoder.SetIndent("", "  ")
			return encoder.Encode(config.Schema(docs.Configuration))
		},
	}
}
