package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/dsls/matmul"
)

func tuneCommand() *cobra.Command {
	var order int
	cmd := &cobra.Command{
		Use:   "tune",
		Short: "Find the fastest blocking of the matrix product here, and keep it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			single, err := matmul.Tune[float32](cmd.Context(), order)
			if err != nil {
				return err
			}
			double, err := matmul.Tune[float64](cmd.Context(), order)
			if err == nil {
				fmt.Printf("float32: %s\nfloat64: %s\n", single, double)
			}
			return err
		},
	}
	cmd.Flags().IntVar(&order, "order", 1024, "of the square matrices to time")
	return cmd
}
