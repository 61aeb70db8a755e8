package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"mmforge/internal/llm"
)

// The variables that may hold the main endpoint's key.
const (
	defaultProviderKeyEnv = "AIHUBMIX_API_KEY"
	otherProviderKeyEnv   = "MMFORGE_API_KEY"
)

// A keyring knows the endpoints that the user named, and the key given for each.
// It is built without the run's saved settings, so a run folder can't attract a key.
type keyring struct {
	file    *Settings // the defaults and mmforge.toml
	main    string    // the endpoint that flagKey belongs to
	solver  string    // --solver-url, which gets only a key that the file names for it
	flagKey string
	own     []string // servers that this process started
}

func (k keyring) keyFor(role Role, endpoint string) (string, error) {
	if slices.Contains(k.own, endpoint) || k.file == nil {
		return "", nil
	}
	fromFile := k.file.Of(role)
	var key, advice string
	switch {
	case endpoint == fromFile.BaseURL && fromFile.APIKeyEnv != "":
		return keyFromVariable(fromFile.APIKeyEnv, endpoint)
	case endpoint == k.main:
		if k.flagKey == "" && k.file.APIKeyEnv != "" && trimmed(k.file.BaseURL) == endpoint {
			return keyFromVariable(k.file.APIKeyEnv, endpoint)
		}
		key, advice = k.mainKey()
	case endpoint == fromFile.BaseURL:
		advice = fmt.Sprintf("set api_key_env under [%s] in %s", role, FileName)
	case endpoint == k.solver && role == Solver:
		advice = fmt.Sprintf("set base_url and api_key_env under [%s] in %s", role, FileName)
	case !llm.IsLocal(endpoint) || k.flagKey != "":
		return "", fmt.Errorf("only the run folder names %s for the %s role, so nothing is sent there; confirm it with --base-url, or under [%s] in %s",
			endpoint, role, role, FileName)
	}
	key = strings.TrimSpace(key)
	// A server on this machine or on plain HTTP is the user's own, and may well need no key.
	if key == "" && strings.HasPrefix(endpoint, "https:") && !llm.IsLocal(endpoint) {
		return "", fmt.Errorf("no API key for %s: %s, or try `mmforge demo`, which needs none", endpoint, advice)
	}
	return key, nil
}

// mainKey never gives the default provider the other providers' key: leaving out --base-url once would leak it.
func (k keyring) mainKey() (key, advice string) {
	variables := []string{otherProviderKeyEnv}
	switch {
	case k.main == DefaultBaseURL:
		variables = []string{defaultProviderKeyEnv}
	case llm.IsLocal(k.main):
		variables = append(variables, defaultProviderKeyEnv)
	}
	key = k.flagKey
	for _, name := range variables {
		key = cmp.Or(key, os.Getenv(name))
	}
	return key, "pass --api-key or set " + variables[0]
}

func keyFromVariable(name, endpoint string) (string, error) {
	if key := strings.TrimSpace(os.Getenv(name)); key != "" {
		return key, nil
	}
	// Users paste the key itself here, and then it must not be printed.
	if name != strings.ToUpper(name) || strings.Contains(name, "-") {
		return "", fmt.Errorf("no API key for %s: api_key_env in %s must be the name of an environment variable that holds it", endpoint, FileName)
	}
	return "", fmt.Errorf("no API key for %s: set %s, which %s names for it", endpoint, name, FileName)
}

func trimmed(endpoint string) string { return strings.TrimRight(endpoint, "/") }
