package runstore

import (
	"errors"
	"os"
)

// ErrLeaseLost means that a later worker has taken a picture over.
var ErrLeaseLost = errors.New("another worker has taken the picture over")

// A Lease is a worker's right to commit a picture's results. Unlike a lock it can be taken from a worker that hangs:
// of two leases, the one that sorts later wins.
type Lease string

func (r *Run) leasePath(imageID string) string {
	return r.Path(locksDir, "lease-"+Fingerprint(imageID))
}

// Take gives the picture to the lease, unless a later one has it.
func (r *Run) Take(imageID string, lease Lease) error {
	return r.underLock(imageID, func() error {
		if holder, _ := os.ReadFile(r.leasePath(imageID)); Lease(holder) > lease {
			return nil
		}
		return os.WriteFile(r.leasePath(imageID), []byte(lease), 0o644)
	})
}

// Holds returns ErrLeaseLost unless the lease has the picture. It is meant as a Change's Guard.
func (r *Run) Holds(imageID string, lease Lease) error {
	if holder, _ := os.ReadFile(r.leasePath(imageID)); Lease(holder) != lease {
		return ErrLeaseLost
	}
	return nil
}

// Return ends the lease on a picture, if it still has it.
func (r *Run) Return(imageID string, lease Lease) error {
	return r.underLock(imageID, func() error {
		if r.Holds(imageID, lease) == nil {
			return os.Remove(r.leasePath(imageID))
		}
		return nil
	})
}
