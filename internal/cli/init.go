package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"mmforge/corpus"
	"mmforge/internal/config"
	"mmforge/internal/demo/starter"
	"mmforge/internal/disk"
	"mmforge/prompts"
)

func initCommand() *cobra.Command {
	var seedDir, promptsDir string
	var onlyPrint bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write the starter corpus and a commented " + config.FileName,
		Long:  "Writes the starter corpus and a commented settings file, so that a key is all you need. What exists already is left as it is.",
		Example: `  mmforge init
  mmforge init --prompts my-prompts`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&seedDir, "seed-dir", corpus.DefaultDir, "where the corpus goes")
	cmd.Flags().StringVar(&promptsDir, "prompts", "", "also write the built-in prompts into this folder, to be edited")
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "only print the settings file")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := cmd.OutOrStdout()
		if onlyPrint {
			_, err := out.Write(config.Example)
			return err
		}
		writeNew := func(path, what string, write func() error) error {
			if disk.Exists(path) {
				fmt.Fprintf(out, "kept %s, which exists already\n", path)
				return nil
			}
			err := write()
			if err == nil {
				fmt.Fprintf(out, "wrote %s: %s\n", path, what)
			}
			return err
		}
		seeds := len(starter.Seeds())
		err := writeNew(filepath.Join(seedDir, corpus.SeedFile), fmt.Sprintf("%d seeds with their pictures", seeds), func() error { return starter.Write(seedDir, seeds) })
		if err == nil {
			err = writeNew(config.FileName, "every setting, commented out", func() error { return disk.WriteNew(config.FileName, config.Example) })
		}
		if err == nil && promptsDir != "" {
			err = writeNew(promptsDir, "the prompts, for --prompts", func() error { return prompts.Default().Save(promptsDir) })
		}
		if err != nil {
			return err
		}
		run := "mmforge run"
		if seedDir != corpus.DefaultDir {
			run += " --seed-dir " + seedDir
		}
		if promptsDir != "" {
			run += " --prompts " + promptsDir
		}
		_, err = fmt.Fprintf(out, "next: set AIHUBMIX_API_KEY, then run `mmforge check` and `%s`\n", run)
		return err
	}
	return cmd
}
