package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addHome makes the bare command open the app, and with flags be `run`.
func addHome(root *cobra.Command) {
	root.Long = root.Short + ".\n\nAlone, mmforge opens the app on your runs. With the flags of `mmforge run`, it is that command."
	root.Example = `  mmforge demo
  mmforge
  mmforge --num-images 5 --per-image 6`
	flags := makeRun(root)
	checkArgs, run := root.Args, root.RunE
	root.SuggestionsMinimumDistance = 2
	root.Args = func(cmd *cobra.Command, args []string) error {
		err := checkArgs(cmd, args)
		if err != nil && cmd.SuggestionsFor(args[0]) != nil {
			return fmt.Errorf("%w; did you mean %s?", err, strings.Join(cmd.SuggestionsFor(args[0]), " or "))
		}
		return err
	}
	// Choosing the app's looks or its provider must not start a run that costs money.
	ofApp := func(flag *pflag.Flag) bool {
		return slices.Contains([]string{"theme", "graphics", "api-key", "base-url", "config"}, flag.Name)
	}
	root.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = !ofApp(flag) })
	root.RunE = func(cmd *cobra.Command, args []string) error {
		isRun := false
		cmd.Flags().Visit(func(flag *pflag.Flag) { isRun = isRun || !ofApp(flag) })
		switch {
		case isRun:
			return run(cmd, args)
		case !hasScreen(cmd):
			return cmd.Help()
		}
		return flags.openApp(cmd, "")
	}
}
