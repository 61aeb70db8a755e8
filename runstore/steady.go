package runstore

// Steadily calls read while no process is replacing the picture's folders, so read must be brief.
// A run that can't be written to has no locks and no writers, and is read all the same.
func (r *Run) Steadily(imageID string, read func() error) error {
	if unlock, err := r.lockPicture(imageID); err == nil {
		defer unlock()
	}
	return read()
}
