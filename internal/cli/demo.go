package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mmforge/internal/config"
	"mmforge/internal/demo"
	"mmforge/internal/demo/starter"
	"mmforge/pipeline"
)

// The demo's size, at which every outcome shows within about twenty seconds.
const demoPictures, demoSeeds, demoConcurrency = 12, 10, 8

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the whole product with no key: starter corpus, simulated provider",
		Long: `Runs the real pipeline on pictures that mmforge draws itself, against a simulated provider on this machine.
The provider errs on purpose, so that drops, corrections, disputes and qualified problems all appear.
Nothing leaves the machine, and the costs shown are simulated too. It takes the flags of run.`,
		Example: `  mmforge demo
  mmforge demo --num-images 40 --preset rl
  mmforge demo --evolve`,
	}
	flags := addRunFlags(cmd, roundFlags)
	cmd.Flag("run-dir").Usage = "the run's folder (default " + runsDir + "/demo_<timestamp>)"
	evolve := cmd.Flags().Bool("evolve", false, "show the teacher's loop in place of the three stages")
	cmd.Flag("num-images").DefValue, cmd.Flag("concurrency").DefValue = strconv.Itoa(demoPictures), strconv.Itoa(demoConcurrency)
	hideFlags(cmd, "api-key", "base-url", "yes")
	cmd.RunE = func(*cobra.Command, []string) error {
		ofRounds := slices.ContainsFunc([]string{"rounds", "sizes", "per-failure", "repairs"}, flags.set.Changed)
		return flags.work(order{dir: flags.dir, span: pipeline.Whole, demo: true, evolve: *evolve || ofRounds || evolves(flags.dir)})
	}
	return cmd
}

// starterPrefix names the temporary folder in which each sitting of a demo draws its corpus anew.
const starterPrefix = "mmforge-starter-"

// demoDefaults fits the settings to a new simulated run, where the command line leaves them open.
// What a settings file says of corpus, size and money was meant for real runs.
func (f *settingsFlags) demoDefaults(s *config.Settings) {
	unless := f.unlessGiven
	unless("seed-dir", func() { s.SeedDir = starterPrefix })
	unless("num-images", func() { s.NumImages = demoPictures })
	unless("until-qualified", func() { s.UntilQualified = 0 })
	unless("all", func() { s.All = s.UntilQualified > 0 && !f.set.Changed("num-images") })
	unless("category", func() { s.Category = "" })
	unless("source", func() { s.Source = "" })
	unless("exclude", func() { s.Exclude = nil })
	unless("concurrency", func() { s.Concurrency = demoConcurrency })
	unless("budget", func() { s.Budget = 0 })
	unless("rpm", func() { s.RPM = 0 })
	unless("tpm", func() { s.TPM = 0 })
}

// demoRounds follows demoDefaults for a teacher's run. Its sizes give each round some inventions that are kept and some that are refused.
func (f *settingsFlags) demoRounds(s *config.Settings) {
	unless := f.unlessGiven
	s.Solver.Price, s.Teacher.Price = &config.Price{Input: 0.1, Output: 0.1}, &config.Price{Input: 0.3, Output: 1.2}
	unless("from-run", func() { s.Evolve.FromRun = "" })
	unless("num-images", func() { s.NumImages = demoSeeds })
	unless("concurrency", func() { s.Concurrency = 2 * demoConcurrency })
	unless("sizes", func() {
		seeds := len(starter.Seeds())
		if !s.All {
			seeds = min(seeds, s.NumImages)
		}
		s.Evolve.Sizes = []int{seeds*3/2 + 1, seeds*2 + 2, seeds*5/2 + 3}
	})
}

func (f *settingsFlags) unlessGiven(flag string, set func()) {
	if !f.set.Changed(flag) {
		set()
	}
}

// demoPace is 0 in tests, which need no lifelike waits.
var demoPace = 1.0

// simulate starts the simulated provider, and returns its base URL.
// It points the settings at a fresh starter corpus, unless the user has named their own.
func (l *launch) simulate() (string, error) {
	settings := l.settings
	provider, err := demo.Start(demo.Options{Seed: settings.Seed, Pace: demoPace, Evolve: l.evolve})
	if err != nil {
		return "", err
	}
	l.onClose(provider.Close)
	if !strings.HasPrefix(filepath.Base(settings.SeedDir), starterPrefix) {
		return provider.URL, nil
	}
	pictures := len(starter.Seeds())
	if !settings.All && settings.Category == "" && settings.Source == "" {
		pictures = min(pictures, settings.NumImages)
	}
	corpus, err := os.MkdirTemp("", starterPrefix)
	if err != nil {
		return "", err
	}
	l.onClose(func() { _ = os.RemoveAll(corpus) }) // the run has its own copy of each picture that it started
	settings.SeedDir = corpus
	return provider.URL, starter.Write(corpus, pictures)
}
