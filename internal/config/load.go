package config

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileName is the settings file, read from the working directory.
const FileName = "mmforge.toml"

// Example is a commented settings file that changes nothing until it is edited.
//
//go:embed example.toml
var Example []byte

// Sources are where settings come from, beside the defaults and the environment.
type Sources struct {
	File  string                // "" is FileName, if there is one
	Saved *Settings             // of the run that is being resumed
	Flags func(*Settings) error // sets what the command line gave; it may be called twice
	// BaseURL, SolverURL and APIKey are the flags of those names.
	BaseURL, SolverURL, APIKey string
}

// Load layers the sources: flags beat the environment, then the run's saved settings, the file and the defaults.
func Load(from Sources) (*Settings, error) {
	file, err := readFile(from.File)
	if err != nil {
		return nil, err
	}
	s := *file
	if from.Saved != nil {
		s = resumed(file, from.Saved)
	}
	named := cmp.Or(from.BaseURL, os.Getenv("MMFORGE_BASE_URL"))
	s.BaseURL = cmp.Or(named, s.BaseURL)
	s.keys = keyring{file: file, main: trimmed(cmp.Or(named, file.BaseURL)), solver: trimmed(from.SolverURL), flagKey: from.APIKey}
	if from.Flags != nil {
		if s, err = withFlags(s, file, from.Flags); err != nil {
			return nil, err
		}
	}
	s.Solver.BaseURL = cmp.Or(from.SolverURL, s.Solver.BaseURL)
	return &s, nil
}

// withFlags applies the flags. Naming another model changes what a role's other flags are laid over: the file's table
// if that is the file's model, and else the present one without its price.
func withFlags(s Settings, file *Settings, apply func(*Settings) error) (Settings, error) {
	flagged, rebased := s, false
	if err := apply(&flagged); err != nil {
		return s, err
	}
	for _, role := range Roles {
		switch table, chosen := s.Table(role), flagged.Table(role).Model; chosen {
		case table.Model:
		case file.Table(role).Model:
			*table, rebased = *file.Table(role), true
		default:
			*table, rebased = table.under(RoleSettings{Model: chosen}), true
		}
	}
	if !rebased {
		return flagged, nil
	}
	err := apply(&s)
	return s, err
}

// resumed lays a run's settings over the file's. The file still fills what the run never set, such as a missing price.
func resumed(file, saved *Settings) Settings {
	s := *saved
	s.Theme, s.Graphics = file.Theme, file.Graphics
	s.RPM, s.TPM, s.Budget = cmp.Or(s.RPM, file.RPM), cmp.Or(s.TPM, file.TPM), cmp.Or(s.Budget, file.Budget)
	for _, role := range Roles {
		if table, own := *file.Table(role), s.Table(role); table.Model == own.Model {
			asked := table
			// These would make finished work stale, or send it elsewhere, with no word from the user.
			table.BaseURL, table.ReasoningEffort, table.Temperature, table.Extra = "", "", nil, nil
			*own = table.under(*own)
			s.overruled = append(s.overruled, differences(role, asked, *own)...)
		}
	}
	return s
}

// Overruled names the file's settings for roles that a resumed run's own have beaten. No flag could set them.
func (s *Settings) Overruled() []string { return s.overruled }

// differences compares the settings as a run saves them.
func differences(role Role, asked, used RoleSettings) (names []string) {
	var fields [2]map[string]json.RawMessage
	for i, table := range []RoleSettings{asked, used} {
		saved, _ := json.Marshal(table)
		_ = json.Unmarshal(saved, &fields[i])
	}
	for _, name := range slices.Sorted(maps.Keys(fields[0])) {
		if !bytes.Equal(fields[0][name], fields[1][name]) {
			names = append(names, string(role)+"."+name)
		}
	}
	return names
}

func readFile(path string) (*Settings, error) {
	s := Defaults()
	name := cmp.Or(path, FileName)
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) && path == "" {
		return &s, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	defer file.Close()
	const unset = math.MinInt
	s.NumImages = unset
	err = toml.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop))).DisallowUnknownFields().Decode(&s)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("%s line %d: there is no setting %q; `mmforge init --print` lists them all", name, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		if strings.Contains(err.Error(), "cannot decode") { // the rest is about Go's types
			return nil, fmt.Errorf("%s line %d: the value is of the wrong kind; text takes quotes, and numbers, true and false take none (see `mmforge init --print`)", name, line)
		}
		return nil, fmt.Errorf("%s line %d: %w; mend that line", name, line, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if s.NumImages == unset { // as with the flags, a goal may then take the whole corpus
		s.NumImages, s.All = Defaults().NumImages, s.All || s.UntilQualified > 0
	}
	return &s, nil
}
