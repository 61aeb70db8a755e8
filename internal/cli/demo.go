package cli

import (
	"mmforge/internal/config"
	"mmforge/internal/demo"
)

// A simulation is the provider of a simulated run, in this process.
type simulation struct{ *demo.Provider }

func startSimulation(settings *config.Settings) (*simulation, error) {
	provider, err := demo.Start(demo.Options{Seed: settings.Seed, Pace: 1})
	return &simulation{provider}, err
}

// demoDefaults sizes a new demo so that every outcome shows within about twenty seconds.
func (f *runFlags) demoDefaults(s *config.Settings, isNew bool) {
	if isNew && !f.set.Changed("num-images") {
		s.NumImages = 12
	}
	if isNew && !f.set.Changed("concurrency") {
		s.Concurrency = 8
	}
}
