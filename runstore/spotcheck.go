package runstore

import (
	"fmt"
	"math"
	"strconv"
)

// PrecisionGoal is the share of sound problems that a spot check sets out to show.
const PrecisionGoal = 0.95

// SampleKey orders the qualified problems for the spot check: the sample is those with the lowest keys.
func (r *Run) SampleKey(problemID string) string {
	return Fingerprint(strconv.FormatUint(r.Manifest.Settings.Seed, 10), problemID)
}

// A SpotCheck is the precision of the qualified problems, as far as the reviewed sample shows it.
type SpotCheck struct {
	Reviewed  int     `json:"reviewed"`
	Sound     int     `json:"sound"`
	Precision float64 `json:"precision"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	// Needed is how many more sound reviews in a row would lift Low to PrecisionGoal.
	Needed int `json:"needed"`
}

// SpotCheck reads the sample's result from the counts.
func (c Counts) SpotCheck() SpotCheck {
	check := SpotCheck{Reviewed: int(c.Sampled), Sound: int(c.SampledSound)}
	check.Precision = float64(check.Sound) / float64(max(check.Reviewed, 1))
	check.Low, check.High = Wilson(check.Sound, check.Reviewed)
	for low := check.Low; low < PrecisionGoal; low, _ = Wilson(check.Sound+check.Needed, check.Reviewed+check.Needed) {
		check.Needed++
	}
	return check
}

func (s SpotCheck) String() string {
	if s.Reviewed == 0 {
		return "not done"
	}
	text := fmt.Sprintf("%d of %d sound, %.1f%% (95%% interval %.1f–%.1f%%)", s.Sound, s.Reviewed, 100*s.Precision, 100*s.Low, 100*s.High)
	if s.Needed > 0 {
		text += fmt.Sprintf("; %d more sound ones would show %.0f%%", s.Needed, 100*PrecisionGoal)
	}
	return text
}

// Wilson returns the 95% score interval of a share.
func Wilson[N int | float64](hits, trials N) (low, high float64) {
	if trials == 0 {
		return 0, 1
	}
	const z = 1.959964
	n, k := float64(trials), float64(hits)
	centre := (k + z*z/2) / (n + z*z)
	reach := z / (n + z*z) * math.Sqrt(k*(n-k)/n+z*z/4)
	return max(centre-reach, 0), min(centre+reach, 1)
}
