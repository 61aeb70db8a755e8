package llm

import (
	"slices"
	"time"
)

const (
	meterMemory = 5 * time.Minute  // how long pacing lasts after the allowance was dry
	meterRefill = 20 * time.Second // an allowance that comes back this soon refills steadily
	meterMargin = 0.95             // of the measured rate, at which pacing starts
	meterEase   = 0.93             // the most that a stray refusal lowers the pace
	meterDaring = 0.0006           // each send raises the pace by this much for each send since the last dry moment
)

// A meter learns a limit on calls or tokens over time. When the allowance runs dry, what the
// provider accepted in the last minute is about its rate. The meter paces sends a little below
// that, then ever faster, until the allowance runs dry again.
type meter struct {
	began  time.Time   // the measurement
	recent []time.Time // the last minute's sends, less one for each refusal

	firstDry, lastDry time.Time
	since             int     // sends since lastDry
	rate              float64 // calls a second
	next              time.Time
}

func (m *meter) paces(now time.Time) bool { return now.Sub(m.lastDry) < meterMemory }

// after returns the recent sends that came after t.
func (m *meter) after(t time.Time) []time.Time {
	i, _ := slices.BinarySearchFunc(m.recent, t.Add(1), time.Time.Compare)
	return m.recent[i:]
}

func (m *meter) sent(now time.Time) {
	if m.recent = append(m.after(now.Add(-time.Minute)), now); len(m.recent) == 1 && !m.paces(now) {
		m.began = now
	}
	if m.paces(now) {
		m.since++
		m.rate *= 1 + meterDaring*float64(m.since)
		m.next = now.Add(time.Duration(float64(time.Second) / m.rate))
	}
}

func (m *meter) refused() { m.recent = m.recent[:max(len(m.recent)-1, 0)] }

func (m *meter) dry(now time.Time) {
	if m.recent = m.after(now.Add(-time.Minute)); len(m.recent) == 0 {
		return
	}
	if !m.paces(now) {
		m.firstDry, m.rate = now, 0
	}
	// The calls before the first dry moment drew on a full allowance, and overstate a steady refill.
	if refill := m.after(m.firstDry); len(refill) >= 4 && now.Sub(m.firstDry) < meterRefill {
		m.recent, m.began, m.rate = refill, m.firstDry, 0
	}
	measured := meterMargin * float64(len(m.recent)) / min(max(now.Sub(m.began), time.Millisecond), time.Minute).Seconds()
	m.rate, m.lastDry, m.since = max(measured, min(meterEase*m.rate, 2*measured)), now, 0
}
