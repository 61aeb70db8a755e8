package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"mmforge/runstore"
)

// These are cobra's globals, so they are set once.
func init() {
	cobra.EnableCommandSorting = false
	const values = "[=true|false]" // which pflag writes after every switch in the help
	cobra.AddTemplateFunc("bareSwitches", strings.NewReplacer(values, strings.Repeat(" ", len(values))).Replace)
	cobra.AddTemplateFunc("build", thisBuild)
}

// rootCommand is the table of commands, from which dispatch, help and the shell completions all come.
func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "mmforge",
		Short:         "Forge hard, verified picture math problems for vision-language models",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("mmforge {{.Version}} ({{build}})\n")
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | bareSwitches"))
	addHome(root)
	nameChosenFolder(root)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			nameChosenFolder(command)
		}
		root.AddCommand(commands...)
	}
	group("Start", demoCommand(), initCommand(), checkCommand(), ingestCommand())
	group("Forge", runCommand(),
		stageCommand(runstore.Generate, "Write new problems for each picture", "--run-dir output/first --num-images 20"),
		stageCommand(runstore.Verify, "Solve the generated problems blind; keep, correct or drop them", "--run-dir output/first"),
		stageCommand(runstore.Difficulty, "Let the target try the verified problems, and confirm those it fails", "--run-dir output/first --attempts 8"),
		rerunCommand(), evolveCommand(), workerCommand())
	group("Curate", reviewCommand(), statusCommand(), exportCommand())
	group("Learn", trainCommand(), drawCommand(), evalCommand())
	group("Tools", gradeCommand(), figureCommand())
	return root
}
