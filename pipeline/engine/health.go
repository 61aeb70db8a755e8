package engine

import "fmt"

// A role is given up early only on the evidence of many jobs, since a few bad pictures say nothing about it.
const (
	jobsToCondemn        = 8
	jobsToCondemnAtOnce  = 50 // even while other calls are in flight, which might yet succeed
	paidFailuresToAbort  = 32
	jobsBehindPaidAborts = 3
)

// health is a model's failures since its last usable reply.
type health struct {
	inFlight     int
	proven       bool
	gaveUp, paid map[string]bool // jobs
	paidFailures int
}

func (h *health) forgive() {
	h.gaveUp, h.paid, h.paidFailures = nil, nil, 0
}

func (h *health) succeed() {
	h.proven = true
	h.forgive()
}

// fail notes a failed try of a job, and reports whether the model looks hopeless.
func (h *health) fail(job string, paid, last bool) bool {
	if h.gaveUp == nil {
		h.gaveUp, h.paid = map[string]bool{}, map[string]bool{}
	}
	if last {
		h.gaveUp[job] = true
	}
	if paid && !h.proven {
		h.paid[job] = true
		h.paidFailures++
	}
	return len(h.gaveUp) >= jobsToCondemnAtOnce || len(h.gaveUp) >= jobsToCondemn && h.inFlight == 0 ||
		h.paidFailures >= paidFailuresToAbort && len(h.paid) >= jobsBehindPaidAborts
}

func (m *model) hopeless(cause error) error {
	return fmt.Errorf("every call for the %s role is failing (%w); `mmforge check` tests it, and %w", m.role, cause, ErrWorkLeft)
}
