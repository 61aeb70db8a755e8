// Package config holds a run's settings, layers their sources, and decides which key may go to which endpoint.
package config

import (
	"errors"
	"fmt"
	"math"
	"net/url"
)

// DefaultBaseURL is the provider of the default models.
const DefaultBaseURL = "https://aihubmix.com/v1"

// Settings is everything that a user can set. Its JSON form, which a run saves, holds no key and names none.
type Settings struct {
	BaseURL   string `toml:"base_url" json:"base_url"`
	APIKeyEnv string `toml:"api_key_env" json:"-"`

	SeedDir   string   `toml:"seed_dir" json:"seed_dir"`
	NumImages int      `toml:"num_images" json:"num_images"`
	All       bool     `toml:"all" json:"all"`
	Category  string   `toml:"category" json:"category"`
	Source    string   `toml:"source" json:"source"`
	Exclude   []string `toml:"exclude" json:"exclude,omitempty"`
	Seed      uint64   `toml:"seed" json:"seed"`

	PerImage int    `toml:"per_image" json:"per_image"`
	Passes   int    `toml:"passes" json:"passes"`
	Language string `toml:"language" json:"language"`

	SkipVerify     bool `toml:"skip_verify" json:"skip_verify"`
	Screen         bool `toml:"screen" json:"screen"`
	Attempts       int  `toml:"attempts" json:"attempts"`
	MinCorrect     int  `toml:"min_correct" json:"min_correct"`
	MaxCorrect     int  `toml:"max_correct" json:"max_correct"`
	AllAttempts    bool `toml:"all_attempts" json:"all_attempts"`
	TrustAgreement bool `toml:"trust_agreement" json:"trust_agreement"`
	NoConfirm      bool `toml:"no_confirm" json:"no_confirm"`
	CheckPicture   bool `toml:"check_picture" json:"check_picture"`

	Concurrency    int     `toml:"concurrency" json:"concurrency"`
	RPM            int     `toml:"rpm" json:"rpm,omitempty"`
	TPM            int     `toml:"tpm" json:"tpm,omitempty"`
	Budget         float64 `toml:"budget" json:"budget,omitempty"`
	UntilQualified int     `toml:"until_qualified" json:"until_qualified,omitempty"`

	Theme    string `toml:"theme" json:"-"`
	Graphics string `toml:"graphics" json:"-"`

	Evolve Evolve `toml:"evolve" json:"evolve"`

	Generate RoleSettings `toml:"generate" json:"generate"`
	Verify   RoleSettings `toml:"verify" json:"verify"`
	Target   RoleSettings `toml:"target" json:"target"`
	Judge    RoleSettings `toml:"judge" json:"judge"`
	Confirm  RoleSettings `toml:"confirm" json:"confirm,omitzero"`
	Solver   RoleSettings `toml:"solver" json:"solver"`
	Teacher  RoleSettings `toml:"teacher" json:"teacher"`

	keys      keyring
	overruled []string
}

// Defaults returns the settings of a user who has set nothing.
func Defaults() Settings {
	return Settings{
		BaseURL: DefaultBaseURL, SeedDir: "multimodal_math_seed", NumImages: 5, Seed: 1,
		PerImage: 6, Passes: 1, Attempts: 4, Concurrency: 32, Graphics: "auto",
		Evolve:   Evolve{Sizes: []int{400, 1000, 2500}, Attempts: 8, PerFailure: 12, Repairs: 2},
		Generate: RoleSettings{Model: "doubao-seed-2-1-turbo"},
		Verify:   RoleSettings{Model: "gpt-5.5"},
		Target:   RoleSettings{Model: "doubao-seed-2-0-pro"},
		Judge:    RoleSettings{Model: "doubao-seed-2-1-pro"},
		Solver:   RoleSettings{Model: "Qwen2.5-VL-7B-Instruct"},
		Teacher:  RoleSettings{Model: "Qwen3-VL-235B-A22B-Instruct"},
	}
}

// ApplyPreset sets the named group of settings.
func (s *Settings) ApplyPreset(name string) error {
	if name != "rl" {
		return fmt.Errorf("there is no preset %q; the only one is rl", name)
	}
	s.Attempts, s.MinCorrect, s.MaxCorrect = 8, 1, 3
	return nil
}

// Validate names the first setting that makes no sense.
func (s *Settings) Validate() error {
	for _, bound := range []struct {
		flag            string
		value, from, to int
	}{
		{"num-images", s.NumImages, 1, math.MaxInt32},
		{"per-image", s.PerImage, 1, 50},
		{"passes", s.Passes, 1, MaxPasses},
		{"attempts", s.Attempts, 1, MaxAttempts},
		{"max-correct", s.MaxCorrect, 0, s.Attempts - 1},
		{"min-correct", s.MinCorrect, 0, s.MaxCorrect},
		{"concurrency", s.Concurrency, 1, 10_000},
		{"rpm", s.RPM, 0, math.MaxInt32},
		{"tpm", s.TPM, 0, math.MaxInt32},
		{"until-qualified", s.UntilQualified, 0, math.MaxInt32},
	} {
		if bound.value < bound.from || bound.value > bound.to {
			return fmt.Errorf("--%s is %d; with the other settings it must be from %d to %d", bound.flag, bound.value, bound.from, bound.to)
		}
	}
	if !(s.Budget >= 0) || math.IsInf(s.Budget, 0) {
		return errors.New("--budget must be an amount in USD, or 0 for none")
	}
	if s.Screen && s.SkipVerify {
		return errors.New("--screen saves calls to the verifier, which --skip-verify leaves out; choose one")
	}
	if s.UntilQualified > 0 && s.SkipVerify {
		return errors.New("nothing qualifies under --skip-verify, so --until-qualified would never be met; choose one")
	}
	for _, role := range Roles {
		if err := s.Of(role).validate(); err != nil {
			return fmt.Errorf("the %s role: %w", role, err)
		}
	}
	return s.Evolve.validate()
}

// The most batches that are written for one picture, and the most tries that a model gets at one problem.
const (
	MaxPasses   = 100
	MaxAttempts = 256
)

// validateEndpoint never repeats the address, which may hold a secret.
func validateEndpoint(address string) error {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https"):
		return errors.New("the base URL must look like https://host/v1")
	case parsed.User != nil || parsed.RawQuery != "":
		return errors.New("the base URL is saved with the run, so it may hold no password or query; give the key with --api-key")
	}
	return nil
}
