package pipeline

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mmforge/internal/config"
	"mmforge/prompts"
	"mmforge/runstore"
)

// recipes says what each stage's result should have been made with, and so whether it is stale.
// A recipe is readable, such as "target model=x; attempts=4", so that a change can be named.
type recipes struct {
	settings *config.Settings
	prompts  *prompts.Set
	epochs   map[runstore.Stage]int
	known    sync.Map
}

const recipeSeparator = "; "

// RoleOf is the role whose model a rerun of the stage may replace.
func RoleOf(stage runstore.Stage) config.Role {
	return [...]config.Role{config.Generate, config.Verify, config.Target}[stage.Index()]
}

// of returns the stage's recipe, with a picture's own model if it has one.
func (r *recipes) of(stage runstore.Stage, model string) string {
	key := [2]string{string(stage), model}
	if recipe, ok := r.known.Load(key); ok {
		return recipe.(string)
	}
	var parts []string
	add := func(name string, value any) { parts = append(parts, fmt.Sprintf("%s=%v", name, value)) }
	addRole := func(role config.Role, prompt string) {
		own := r.settings.Of(role)
		if role == RoleOf(stage) && model != "" {
			own.Model = model
		}
		add(string(role)+" model", own.Model)
		if manner := own.Manner(); manner != "" {
			add(string(role)+" settings", runstore.Fingerprint(manner)[:6])
		}
		add(prompt+" prompt", r.prompts.Hash(prompt)[:6])
	}
	addAttempts := func() {
		addRole(config.Target, "target")
		add("max-correct", r.settings.MaxCorrect)
	}
	switch s := r.settings; {
	case stage == runstore.Generate:
		addRole(config.Generate, "generate")
		add("per-image", s.PerImage)
		add("seed", s.Seed)
		if s.Language != "" {
			add("language", s.Language)
		}
	case stage == runstore.Verify && s.SkipVerify:
		add("skip-verify", true)
	case stage == runstore.Verify:
		addRole(config.Verify, "verify")
		addRole(config.Judge, "judge")
		if s.Screen {
			add("screen", true)
			addAttempts()
		}
	default:
		addAttempts()
		add("attempts", s.Attempts)
		if s.TrustAgreement {
			add("trust-agreement", true)
		}
		addRole(config.Judge, "judge")
		if s.MinCorrect > 0 {
			add("min-correct", s.MinCorrect)
		}
		if s.AllAttempts {
			add("all-attempts", true)
		}
		if !s.NoConfirm && !s.SkipVerify {
			addRole(config.Confirm, "verify")
		}
		if s.CheckPicture && !s.SkipVerify {
			addRole(config.Confirm, "blind")
		}
	}
	if stage == runstore.Verify {
		for _, benchmark := range r.settings.Exclude {
			add("exclude", filepath.Base(benchmark))
		}
	}
	recipe := strings.Join(parts, recipeSeparator)
	r.known.Store(key, recipe)
	return recipe
}

// The reasons to do a stage that are no change of recipe.
const (
	missing    = "missing"
	unfinished = "unfinished"
	forced     = "--force"
	newInput   = "the stage before changes"
	morePasses = "more passes"
)

// need says why a stage must be done, or "". before is the stamp of the stage before it.
func (r *recipes) need(stage runstore.Stage, stamp, before *runstore.Stamp, passes int) string {
	switch {
	case stamp == nil:
		return missing
	case stamp.Epoch < r.epochs[stage]:
		return forced
	case !stamp.Kept && stamp.Recipe != r.of(stage, stamp.Model):
		return r.change(stamp.Recipe, r.of(stage, stamp.Model))
	case before != nil && stamp.Input != before.Output:
		return newInput
	case stage == runstore.Generate && !stamp.Kept && stamp.Passes < passes:
		return morePasses
	case stamp.Counts.Undetermined > 0:
		return unfinished
	}
	return ""
}

// change names what differs between two recipes.
func (r *recipes) change(old, current string) string {
	key := [3]string{old, current}
	if change, ok := r.known.Load(key); ok {
		return change.(string)
	}
	was, is := strings.Split(old, recipeSeparator), strings.Split(current, recipeSeparator)
	var names []string
	for _, part := range slices.Concat(is, was) {
		if name, _, _ := strings.Cut(part, "="); slices.Contains(was, part) != slices.Contains(is, part) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	change := "changed: " + strings.Join(names, ", ")
	r.known.Store(key, change)
	return change
}
