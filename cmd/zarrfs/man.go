package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

func newManCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "man DIR",
		Short:  "Write the manual pages into a directory",
		Hidden: true, // for packaging
		Args:   cobra.ExactArgs(1),
		RunE: action(func(command *cobra.Command, args []string) error {
			header := &doc.GenManHeader{Section: "1", Source: "zarrfs " + version, Manual: "User Commands"}
			return doc.GenManTree(command.Root(), header, args[0])
		}),
	}
}
