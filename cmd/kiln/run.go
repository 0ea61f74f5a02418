package main

import "github.com/spf13/cobra"

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run a program on a data file",
		Args:  cobra.NoArgs, // with RunE, makes an unknown subcommand an error
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(rowsCommand())
	return cmd
}
