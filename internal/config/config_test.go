package config_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"mmforge/internal/config"
)

func load(t *testing.T, file string, from config.Sources) (*config.Settings, error) {
	t.Helper()
	from.File = filepath.Join(t.TempDir(), config.FileName)
	if err := os.WriteFile(from.File, []byte(file), 0o644); err != nil {
		t.Fatal(err)
	}
	return config.Load(from)
}

func saved(change func(*config.Settings)) *config.Settings {
	settings := config.Defaults()
	change(&settings)
	return &settings
}

func TestAKeyGoesOnlyToTheEndpointItWasGivenFor(t *testing.T) {
	t.Setenv("AIHUBMIX_API_KEY", "default-key")
	t.Setenv("MMFORGE_API_KEY", "")
	t.Setenv("MMFORGE_BASE_URL", "")
	t.Setenv("OWN_KEY", "own-key")
	const other, local = "https://other.example/v1", "http://127.0.0.1:1/v1"
	elsewhere := saved(func(s *config.Settings) { s.BaseURL = other })
	for name, c := range map[string]struct {
		file      string
		from      config.Sources
		key, fail string
	}{
		"the default provider":             {key: "default-key"},
		"the flag wins":                    {from: config.Sources{APIKey: "flag-key"}, key: "flag-key"},
		"another provider":                 {from: config.Sources{BaseURL: other}, fail: "no API key"},
		"another provider, with its key":   {from: config.Sources{BaseURL: other + "/", APIKey: "flag-key"}, key: "flag-key"},
		"a role's own server":              {file: "[target]\nbase_url='" + local + "'", from: config.Sources{APIKey: "flag-key"}},
		"a role's own key":                 {file: "[target]\nbase_url='" + other + "'\napi_key_env='OWN_KEY'", key: "own-key"},
		"a role with no key":               {file: "[target]\nbase_url='" + other + "'", fail: "api_key_env under [target]"},
		"the file's key, another endpoint": {file: "api_key_env='OWN_KEY'", from: config.Sources{BaseURL: other}, fail: "no API key"},
		"a key pasted as the name":         {file: "api_key_env='sk-secret'", fail: "must be the name"},
		"only the run names it":            {from: config.Sources{Saved: elsewhere, APIKey: "flag-key"}, fail: "only the run folder"},
		"only the run names a role's":      {from: config.Sources{Saved: saved(func(s *config.Settings) { s.Target.BaseURL = other })}, fail: "only the run folder"},
		"only the run names a local one":   {from: config.Sources{Saved: saved(func(s *config.Settings) { s.BaseURL = local })}},
		"the user confirms the run's":      {from: config.Sources{Saved: elsewhere, BaseURL: other, APIKey: "flag-key"}, key: "flag-key"},
	} {
		t.Run(name, func(t *testing.T) {
			settings, err := load(t, c.file, c.from)
			if err != nil {
				t.Fatal(err)
			}
			model, err := settings.Model(config.Target)
			switch {
			case c.fail != "" && (err == nil || !strings.Contains(err.Error(), c.fail) || strings.Contains(err.Error(), "secret")):
				t.Errorf("got %v, want %q", err, c.fail)
			case c.fail == "" && (err != nil || model.APIKey != c.key):
				t.Errorf("got %+v, %v; want key %q", model, err, c.key)
			}
			if stored, _ := json.Marshal(settings); regexp.MustCompile(`-key|OWN_KEY|secret`).Match(stored) {
				t.Errorf("a run would save %s", stored)
			}
		})
	}
}

func TestAnotherProvidersKeyNeverGoesToTheDefaultOne(t *testing.T) {
	t.Setenv("AIHUBMIX_API_KEY", "")
	t.Setenv("MMFORGE_API_KEY", "other-key")
	t.Setenv("MMFORGE_BASE_URL", "")
	for endpoint, want := range map[string]string{"": "", "https://other.example/v1": "other-key"} {
		settings, _ := load(t, "", config.Sources{BaseURL: endpoint})
		if model, err := settings.Model(config.Target); (err != nil) != (want == "") || err == nil && model.APIKey != want {
			t.Errorf("%q gets %+v, %v", endpoint, model, err)
		}
	}
}

func TestTheSolversOwnEndpointMovesNoOtherRoleAndGetsNoKey(t *testing.T) {
	const main, own = "https://other.example/v1", "http://gpu.example:8000/v1"
	settings, _ := load(t, "", config.Sources{BaseURL: main, APIKey: "flag-key", SolverURL: own + "/"})
	if solver, err := settings.Model(config.Solver); err != nil || solver.BaseURL != own || solver.APIKey != "" {
		t.Errorf("the solver is %+v, %v", solver, err)
	}
	if judge, err := settings.Model(config.Judge); err != nil || judge.BaseURL != main || judge.APIKey != "flag-key" {
		t.Errorf("the judge is %+v, %v", judge, err)
	}
}

func TestNamingAModelKeepsTheRolesOtherFlags(t *testing.T) {
	run := saved(func(s *config.Settings) { s.Solver.Model = "saved" })
	for _, model := range []string{"saved", "filed", "new"} {
		s, err := load(t, "[solver]\nmodel = 'filed'\nmax_tokens = 9", config.Sources{Saved: run, Flags: func(s *config.Settings) error {
			s.Solver.Model, s.Solver.MaxTokens = model, 500
			return nil
		}})
		if err != nil || s.Solver.Model != model || s.Solver.MaxTokens != 500 {
			t.Errorf("%s: got %+v, %v", model, s.Solver, err)
		}
	}
}

func TestFlagsBeatTheRunWhichBeatsTheFile(t *testing.T) {
	const file = "\uFEFFattempts = 9\r\nper_image = 9\r\n[target]\r\nmodel = 'mine'\r\nprice = { input = 1, output = 2 }\r\n"
	run := saved(func(s *config.Settings) { s.Attempts, s.PerImage, s.Target.Model = 5, 5, "mine" })
	s, err := load(t, file, config.Sources{Saved: run, Flags: func(s *config.Settings) error { s.PerImage = 2; return nil }})
	if err != nil || s.Attempts != 5 || s.PerImage != 2 || s.PriceOf(config.Target).Cached != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
	s, err = load(t, file, config.Sources{Flags: func(s *config.Settings) error { s.Target.Model = "another"; return nil }})
	if err != nil || s.Attempts != 9 || s.PriceOf(config.Target) != nil {
		t.Errorf("a price passed to another model: %+v, %v", s, err)
	}
}

func TestMistakesInTheFileNameTheirLine(t *testing.T) {
	for file, want := range map[string]string{"\n[target]\nmodle = 'x'": `line 3: there is no setting "target.modle"`, "attempts = '4'": "line 1: the value is of the wrong kind", "a b": "line 1"} {
		if _, err := load(t, file, config.Sources{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", file, err)
		}
	}
}

func TestTheExampleNamesEverySettingAndLoadsWithAllOfThemSet(t *testing.T) {
	uncommented := regexp.MustCompile(`(?m)^# (\[|\w+ = )`).ReplaceAllString(string(config.Example), "$1")
	settings, err := load(t, uncommented, config.Sources{})
	if err == nil {
		err = settings.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range []reflect.Type{reflect.TypeFor[config.Settings](), reflect.TypeFor[config.RoleSettings]()} {
		for field := range table.Fields() {
			if name := field.Tag.Get("toml"); !strings.Contains(uncommented, name) {
				t.Errorf("the example lacks %s", name)
			}
		}
	}
}

func TestAResumeNamesTheRoleSettingsThatItOverrules(t *testing.T) {
	run := saved(func(s *config.Settings) { s.Target.MaxTokens = 100 })
	s, err := load(t, "[target]\nmax_tokens = 9000\nrpm = 5\n[verify]\nreasoning_effort = 'low'", config.Sources{Saved: run})
	if err != nil || strings.Join(s.Overruled(), " ") != "verify.reasoning_effort target.max_tokens" {
		t.Errorf("got %v, %v", s.Overruled(), err)
	}
}

func TestAGoalInTheFileTakesTheCorpusUnlessTheFileBoundsIt(t *testing.T) {
	for file, all := range map[string]bool{"": false, "until_qualified = 9": true, "until_qualified = 9\nnum_images = 5": false} {
		if s, err := load(t, file, config.Sources{}); err != nil || s.All != all || s.NumImages != 5 {
			t.Errorf("%q gave %+v, %v", file, s, err)
		}
	}
}
