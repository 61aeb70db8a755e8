package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mmforge/internal/config"
	"mmforge/runstore"
)

// A flagGroup binds some of the settings to flags, with their present values as defaults.
type flagGroup func(*pflag.FlagSet, *config.Settings)

func seedFlags(f *pflag.FlagSet, s *config.Settings) {
	f.StringVar(&s.SeedDir, "seed-dir", s.SeedDir, "the corpus")
	f.IntVar(&s.NumImages, "num-images", s.NumImages, "how many pictures, drawn by --seed")
	f.BoolVar(&s.All, "all", s.All, "every picture of the corpus")
	f.StringVar(&s.Category, "category", s.Category, "only seeds of this category")
	f.StringVar(&s.Source, "source", s.Source, "only seeds from this source")
	f.StringArrayVar(&s.Exclude, "exclude", s.Exclude, "`benchmarks` whose pictures and questions stay out; anything that ingest reads")
	f.Uint64Var(&s.Seed, "seed", s.Seed, "fixes the choice of pictures and templates")
}

func stageFlags(f *pflag.FlagSet, s *config.Settings) {
	f.IntVar(&s.PerImage, "per-image", s.PerImage, "problems for each picture in each pass")
	f.IntVar(&s.Passes, "passes", s.Passes, "batches for each picture")
	f.StringVar(&s.Language, "language", s.Language, "the problems' language (default: their seed's)")
	f.IntVar(&s.UntilQualified, "until-qualified", s.UntilQualified, "take pictures, then further passes, until this many problems qualify")
	f.BoolVar(&s.SkipVerify, "skip-verify", s.SkipVerify, "leave out the verifier; nothing qualifies")
	f.BoolVar(&s.Screen, "screen", s.Screen, "let the target try first, and verify only what it fails")
	f.IntVar(&s.Attempts, "attempts", s.Attempts, "tries that the target gets")
	f.IntVar(&s.MaxCorrect, "max-correct", s.MaxCorrect, "how often the target may be right and still have failed")
	f.IntVar(&s.MinCorrect, "min-correct", s.MinCorrect, "how often the target must be right, or the problem is too hard")
	f.BoolVar(&s.AllAttempts, "all-attempts", s.AllAttempts, "never stop early, so that the pass rate is unbiased")
	f.BoolVar(&s.TrustAgreement, "trust-agreement", s.TrustAgreement, "no second solve where generator and verifier agreed")
	f.BoolVar(&s.NoConfirm, "no-confirm", s.NoConfirm, "qualify without the second solve")
	f.BoolVar(&s.CheckPicture, "check-picture", s.CheckPicture, "dispute survivors that the verifier solves without the picture")
}

func modelFlags(roles ...config.Role) flagGroup {
	return func(f *pflag.FlagSet, s *config.Settings) {
		for _, role := range roles {
			usage := fmt.Sprintf("the model in the %s role", role)
			if role == config.Confirm {
				usage = "the model for the second solve (default: the verifier's)"
			}
			f.StringVar(&s.Table(role).Model, string(role)+"-model", s.Table(role).Model, usage)
		}
	}
}

func limitFlags(f *pflag.FlagSet, s *config.Settings) {
	f.Float64Var(&s.Budget, "budget", s.Budget, "USD for the whole run, across resumes")
	paceFlags(f, s)
}

func paceFlags(f *pflag.FlagSet, s *config.Settings) {
	f.IntVar(&s.Concurrency, "concurrency", s.Concurrency, "a ceiling on calls in flight for each model")
	f.IntVar(&s.RPM, "rpm", s.RPM, "a known limit on requests a minute for each model")
	f.IntVar(&s.TPM, "tpm", s.TPM, "a known limit on tokens a minute for each model")
}

func lookFlags(f *pflag.FlagSet, s *config.Settings) {
	f.StringVar(&s.Theme, "theme", s.Theme, "dark, light, high-contrast or a theme file (default: follow the terminal)")
	f.StringVar(&s.Graphics, "graphics", s.Graphics, "auto, kitty, sixel, iterm2, braille or off")
}

var stageModelFlags = modelFlags(config.Generate, config.Verify, config.Target, config.Judge, config.Confirm)

// settingsFlags are a command's flags that feed config.Load.
type settingsFlags struct {
	set    *pflag.FlagSet
	groups []flagGroup
	from   config.Sources
	preset string
}

// addSettingsFlags is addFileFlags for a command that calls models.
func addSettingsFlags(cmd *cobra.Command, groups ...flagGroup) *settingsFlags {
	f := addFileFlags(cmd, groups...)
	f.set.StringVar(&f.from.APIKey, "api-key", "", "the main endpoint's key (or set AIHUBMIX_API_KEY; for another provider, MMFORGE_API_KEY)")
	f.set.StringVar(&f.from.BaseURL, "base-url", "", "the main endpoint (default "+config.DefaultBaseURL+")")
	return f
}

// addSolverURL is for the commands that call the solver, which is mostly served apart from the other roles.
func (f *settingsFlags) addSolverURL() {
	f.set.StringVar(&f.from.SolverURL, "solver-url", "", "an endpoint for the solver alone; the main key never goes there")
}

func addFileFlags(cmd *cobra.Command, groups ...flagGroup) *settingsFlags {
	f := &settingsFlags{set: cmd.Flags(), groups: groups}
	f.set.SortFlags = false
	f.set.StringVar(&f.from.File, "config", "", "the settings file (default "+config.FileName+")")
	f.bind(f.set, new(config.Defaults()))
	return f
}

func (f *settingsFlags) bind(set *pflag.FlagSet, s *config.Settings) {
	for _, group := range f.groups {
		group(set, s)
	}
}

// load layers the flags that were given over every other source. run may be nil; adjust, if any, has the last word.
func (f *settingsFlags) load(run *runstore.Run, adjust ...func(*config.Settings)) (*config.Settings, error) {
	from := f.from
	if run != nil {
		from.Saved = &run.Manifest.Settings
	}
	from.Flags = func(s *config.Settings) error {
		err := f.apply(s)
		for _, change := range adjust {
			change(s)
		}
		return err
	}
	settings, err := config.Load(from)
	if err != nil {
		return nil, err
	}
	if err := settings.Validate(); err != nil {
		return nil, usageError{err}
	}
	return settings, nil
}

func (f *settingsFlags) apply(s *config.Settings) (err error) {
	if f.preset != "" {
		if err := s.ApplyPreset(f.preset); err != nil {
			return usageError{err}
		}
	}
	switch {
	case f.set.Changed("num-images") && f.set.Changed("all"):
		return usagef("--num-images and --all both say how many pictures; give one")
	case f.set.Changed("num-images"):
		s.All = false
	}
	hadGoal := s.UntilQualified > 0
	onto := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.bind(onto, s)
	f.set.Visit(func(given *pflag.Flag) {
		target := onto.Lookup(given.Name)
		if target == nil {
			return
		}
		if list, ok := given.Value.(pflag.SliceValue); ok {
			err = errors.Join(err, target.Value.(pflag.SliceValue).Replace(slices.DeleteFunc(list.GetSlice(), func(item string) bool { return item == "" })))
		} else {
			err = errors.Join(err, target.Value.Set(given.Value.String()))
		}
	})
	// A new goal may take the whole corpus, unless the command says how much of it.
	if !hadGoal && s.UntilQualified > 0 && !f.set.Changed("num-images") && !f.set.Changed("all") {
		s.All = true
	}
	return err
}

// hideFlags takes out of a command's help the flags that it shares with run, and has no use for.
func hideFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flag(name).Hidden = true
	}
}
