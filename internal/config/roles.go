package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"mmforge/internal/llm"
)

// A Role is a job that a model does.
type Role string

// The roles.
const (
	Generate Role = "generate"
	Verify   Role = "verify"
	Target   Role = "target"
	Judge    Role = "judge"
	Confirm  Role = "confirm"
	Solver   Role = "solver"
	Teacher  Role = "teacher"
)

// Roles lists every role.
var Roles = []Role{Generate, Verify, Target, Judge, Confirm, Solver, Teacher}

// The caps leave room for long reasoning, and doubled they are still what the default models allow.
var tokenCaps = map[Role]int{
	Generate: 32_768, Verify: 64_000, Target: 32_768, Judge: 16_384, Confirm: 64_000, Solver: 4096, Teacher: 16_384,
}

// RoleSettings says which model fills a role, and how it is called.
type RoleSettings struct {
	Model           string         `toml:"model" json:"model,omitempty"`
	BaseURL         string         `toml:"base_url" json:"base_url,omitempty"`
	APIKeyEnv       string         `toml:"api_key_env" json:"-"`
	Price           *Price         `toml:"price" json:"price,omitempty"`
	MaxTokens       int            `toml:"max_tokens" json:"max_tokens,omitempty"`
	TokenCapField   string         `toml:"token_cap_field" json:"token_cap_field,omitempty"`
	ReasoningEffort string         `toml:"reasoning_effort" json:"reasoning_effort,omitempty"`
	Temperature     *float64       `toml:"temperature" json:"temperature,omitempty"`
	Extra           map[string]any `toml:"extra" json:"extra,omitempty"`
	Concurrency     int            `toml:"concurrency" json:"concurrency,omitempty"`
	RPM             int            `toml:"rpm" json:"rpm,omitempty"`
	TPM             int            `toml:"tpm" json:"tpm,omitempty"`
}

// Manner describes, beyond its name, whatever about the role's model shapes its replies. It is "" if nothing does.
func (r RoleSettings) Manner() string {
	if r.ReasoningEffort == "" && r.Temperature == nil && len(r.Extra) == 0 {
		return ""
	}
	described, _ := json.Marshal(RoleSettings{ReasoningEffort: r.ReasoningEffort, Temperature: r.Temperature, Extra: r.Extra})
	return string(described)
}

// A Price is in USD per million tokens. Cached tokens cost as much as other input unless Cached is set.
type Price struct {
	Input  float64  `toml:"input" json:"input"`
	Cached *float64 `toml:"cached" json:"cached,omitempty"`
	Output float64  `toml:"output" json:"output"`
}

// Table returns the role's own settings, to be changed in place.
func (s *Settings) Table(role Role) *RoleSettings {
	switch role {
	case Generate:
		return &s.Generate
	case Verify:
		return &s.Verify
	case Target:
		return &s.Target
	case Judge:
		return &s.Judge
	case Confirm:
		return &s.Confirm
	case Solver:
		return &s.Solver
	case Teacher:
		return &s.Teacher
	}
	panic("unknown role " + role)
}

// Of returns the role's settings with every gap filled. The confirm role falls back on the verifier.
func (s *Settings) Of(role Role) RoleSettings {
	own := *s.Table(role)
	if role == Confirm {
		own = s.Verify.under(own)
	}
	own.BaseURL = trimmed(cmp.Or(own.BaseURL, s.BaseURL))
	own.MaxTokens = cmp.Or(own.MaxTokens, tokenCaps[role])
	own.Concurrency = cmp.Or(own.Concurrency, s.Concurrency)
	own.RPM, own.TPM = cmp.Or(own.RPM, s.RPM), cmp.Or(own.TPM, s.TPM)
	return own
}

// under lays top over r. A price and a key stay with the model and the endpoint that they were given for.
func (r RoleSettings) under(top RoleSettings) RoleSettings {
	if top.Model != "" && top.Model != r.Model {
		r.Price = nil
	}
	if top.BaseURL != "" && top.BaseURL != r.BaseURL {
		r.APIKeyEnv = ""
	}
	if top.Extra == nil {
		top.Extra = r.Extra
	}
	return RoleSettings{
		Model: cmp.Or(top.Model, r.Model), BaseURL: cmp.Or(top.BaseURL, r.BaseURL), APIKeyEnv: cmp.Or(top.APIKeyEnv, r.APIKeyEnv),
		Price: cmp.Or(top.Price, r.Price), MaxTokens: cmp.Or(top.MaxTokens, r.MaxTokens),
		TokenCapField: cmp.Or(top.TokenCapField, r.TokenCapField), ReasoningEffort: cmp.Or(top.ReasoningEffort, r.ReasoningEffort),
		Temperature: cmp.Or(top.Temperature, r.Temperature), Extra: top.Extra,
		Concurrency: cmp.Or(top.Concurrency, r.Concurrency), RPM: cmp.Or(top.RPM, r.RPM), TPM: cmp.Or(top.TPM, r.TPM),
	}
}

// WithModel returns the settings with another model in one role, at the same endpoint.
func (s *Settings) WithModel(role Role, name string) *Settings {
	changed := *s
	*changed.Table(role) = s.Table(role).under(RoleSettings{Model: name})
	return &changed
}

// PriceOf returns what the role's model costs, or nil if that is unknown.
func (s *Settings) PriceOf(role Role) *llm.Price {
	own := s.Of(role)
	if set := own.Price; set != nil {
		return &llm.Price{Input: set.Input, Cached: *cmp.Or(set.Cached, &set.Input), Output: set.Output}
	}
	if known, ok := llm.KnownPrice(own.Model); ok {
		return &known
	}
	return nil
}

// Model returns the role's model, ready to call. It fails if the endpoint needs a key that the user has not given.
func (s *Settings) Model(role Role) (*llm.Model, error) {
	own := s.Of(role)
	key, err := s.keys.keyFor(role, own.BaseURL)
	if err != nil {
		return nil, err
	}
	return &llm.Model{
		Name: own.Model, BaseURL: own.BaseURL, APIKey: key, Price: s.PriceOf(role),
		MaxTokens: own.MaxTokens, TokenCapField: own.TokenCapField, ReasoningEffort: own.ReasoningEffort,
		Temperature: own.Temperature, Extra: own.Extra, Concurrency: own.Concurrency, RPM: own.RPM, TPM: own.TPM,
	}, nil
}

// ServedBy returns the settings with a worker's own endpoints, keys and limits. It holds no budget: it is lent slices of one.
func (s *Settings) ServedBy(worker *Settings) *Settings {
	served := *s
	served.keys, served.BaseURL, served.Budget = worker.keys, worker.BaseURL, 0
	served.Concurrency, served.RPM, served.TPM = worker.Concurrency, worker.RPM, worker.TPM
	for _, role := range Roles {
		table, own := served.Table(role), worker.Table(role)
		table.BaseURL, table.Concurrency, table.RPM, table.TPM = own.BaseURL, own.Concurrency, own.RPM, own.TPM
		table.TokenCapField = cmp.Or(own.TokenCapField, table.TokenCapField)
	}
	return &served
}

// ServeLocally points the roles at a server that this process has started. No key goes there.
func (s *Settings) ServeLocally(baseURL string, roles ...Role) {
	s.keys.own = append(slices.Clip(s.keys.own), baseURL)
	for _, role := range roles {
		s.Table(role).BaseURL = baseURL
	}
}

func (r RoleSettings) validate() error {
	switch {
	case r.Model == "":
		return errors.New("name its model")
	case r.Price != nil && !(min(r.Price.Input, r.Price.Output, *cmp.Or(r.Price.Cached, &r.Price.Input)) >= 0):
		return errors.New("a price can't be negative")
	case !saveable(r):
		return errors.New("a number can't be inf or nan")
	case min(r.MaxTokens, r.Concurrency, r.RPM, r.TPM) < 0:
		return errors.New("max_tokens, concurrency, rpm and tpm can't be negative")
	}
	return validateEndpoint(r.BaseURL)
}

func saveable(r RoleSettings) bool {
	_, err := json.Marshal(r)
	return err == nil
}
