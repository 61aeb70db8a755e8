package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"mmforge/prompts"
	"mmforge/runstore"
)

// maxTroubles bounds the pictures that a status names.
const maxTroubles = 20

// A Status is a run's funnel, cost and what is left.
type Status struct {
	Name      string
	Simulated bool
	Busy      bool // some process is running its pipeline
	Images    int
	Funnel    runstore.Funnel
	Spend     runstore.Spend
	Budget    float64
	Left      Plan
	Troubles  []PictureTrouble
	// Evolution is set for a teacher's run. Lost counts its folders that a resume would rebuild.
	Evolution *runstore.Evolution `json:"-"`
	Lost      int
}

// A PictureTrouble names a picture that could not be finished.
type PictureTrouble struct {
	ImageID string `json:"image_id"`
	runstore.Trouble
}

type statusCache struct {
	Version string
	Status  Status
}

// ReadStatus reads the commit log only if it has changed since any process last asked.
func ReadStatus(run *runstore.Run) (*Status, error) {
	const name = "status.json"
	var cache statusCache
	busy := run.Busy()
	if version := fmt.Sprint(run.Version(), busy); !run.ReadCache(name, &cache) || cache.Version != version {
		cache = statusCache{Version: version}
		if err := cache.Status.count(run, busy); err != nil {
			return nil, err
		}
		run.WriteCache(name, cache)
	}
	status, manifest := &cache.Status, &run.Manifest
	status.Name, status.Simulated, status.Busy = run.Name(), manifest.Simulated, busy
	status.Images, status.Budget = manifest.Seeds.Pictures, manifest.Settings.Budget
	if manifest.Evolves() {
		evolution, err := run.Evolution()
		if err != nil {
			return nil, err
		}
		status.Evolution, status.Images = &evolution, status.Funnel.Pictures[runstore.Evolve.Index()]
	}
	var err error
	status.Spend, err = run.Spend()
	return status, err
}

func (s *Status) count(run *runstore.Run, busy bool) error {
	ledger, err := run.Ledger()
	if err != nil {
		return err
	}
	if !busy { // a pipeline has done so, and its commits in progress would look like damage
		if _, err := ledger.Repair(); err != nil && !os.IsPermission(err) {
			return err
		}
	}
	set, err := PromptsOf(run)
	if err != nil {
		return err
	}
	settings := &run.Manifest.Settings
	recipes := &recipes{settings: settings, prompts: set, epochs: run.Manifest.Epochs}
	plan, err := recipes.next(run, ledger, Whole)
	if err != nil {
		return err
	}
	s.Funnel, s.Left = ledger.Funnel(), *plan
	for _, id := range ledger.ImageIDs() {
		if ledger.Of(id).Lost(runstore.Evolve) {
			s.Lost++
		}
		if trouble := ledger.Of(id).Trouble; trouble != nil && len(s.Troubles) < maxTroubles {
			s.Troubles = append(s.Troubles, PictureTrouble{id, *trouble})
		}
	}
	return nil
}

var errPromptsLost = errors.New("is gone, and the run's prompts were not the built-in ones; restore it, or name them with --prompts")

// PromptsOf returns the run's own copy of its prompts. The built-in ones stand in for a lost copy, if they are the same.
func PromptsOf(run *runstore.Run) (*prompts.Set, error) {
	dir, builtIn := run.Path(runstore.PromptsDir), prompts.Default()
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return builtIn.Override(dir)
	}
	if !maps.Equal(builtIn.Hashes(), run.Manifest.Prompts) {
		return nil, fmt.Errorf("%s %w", dir, errPromptsLost)
	}
	return builtIn, nil
}

// State is "running", "finished" or "unfinished".
func (s *Status) State() string {
	switch {
	case s.Busy:
		return "running"
	case s.Evolution != nil && (!s.Evolution.Finished || s.Lost > 0):
	case s.Left.Pictures == s.Left.Unreadable:
		return "finished"
	}
	return "unfinished"
}

// Report is the status as `status --json` prints it. A cost that is not wholly known is null.
func (s *Status) Report() ([]byte, error) {
	c, total := s.Funnel.Counts, s.Spend.Total
	report := map[string]any{
		"run": s.Name, "state": s.State(), "simulated": s.Simulated, "images": s.Images,
		"generated": c.Generated, "verified": c.Verified, "verify_skipped": c.VerifySkipped, "corrected": c.Corrected, "dropped": c.Dropped,
		"qualified": c.Qualified, "solved": c.Solved, "disputed": c.Disputed, "undetermined": c.Undetermined,
		"exhausted": c.Exhausted, "too_hard": c.TooHard, "unverified": c.Unverified, "accepted": c.Accepted, "rejected": c.Rejected,
		"calls": total.Calls, "cost_usd": nil, "cost_per_qualified_usd": nil, "estimated_cost_usd": total.EstimatedUSD,
		"cached_share": total.CachedShare(), "budget_usd": nil, "roles": s.Spend.Roles, "spot_check": nil,
		"left": map[string]int{
			"images": s.Left.Pictures, "unreadable": s.Left.Unreadable,
			"generate": s.Left.Stages[0], "verify": s.Left.Stages[1], "difficulty": s.Left.Stages[2],
		},
		"troubles": append([]PictureTrouble{}, s.Troubles...),
	}
	if total.Unpriced == 0 {
		if report["cost_usd"] = total.KnownUSD; c.Qualified > 0 {
			report["cost_per_qualified_usd"] = total.KnownUSD / float64(c.Qualified)
		}
	}
	if s.Evolution != nil {
		report["evolve"] = s.Evolution
	}
	if s.Budget > 0 {
		report["budget_usd"] = s.Budget
	}
	if c.Sampled > 0 {
		report["spot_check"] = c.SpotCheck()
	}
	return json.MarshalIndent(report, "", "  ")
}
