package main

import "github.com/spf13/cobra"

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run an app on a table, a graph or a mesh",
		Args:  cobra.NoArgs, // with RunE, makes an unknown subcommand an error
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(meshCommands()...)
	cmd.AddCommand(rowsCommand(), describeCommand(), predictCommand(), kmeansCommand(), logregCommand(), linregCommand(), gdaCommand(),
		bayesCommand(), pcaCommand(), knnCommand(), svmCommand(), rbmCommand())
	cmd.AddCommand(graphCommands()...)
	return cmd
}
