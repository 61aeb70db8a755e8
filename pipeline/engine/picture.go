package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"mmforge/corpus"
	"mmforge/internal/llm"
)

const (
	// Jobs wait for room once the files of their pictures add up to this. Each is held about 1.3 times over.
	maxPictureBytes = 256 << 20
	maxPictureFile  = 128 << 20
)

// A Picture is prepared and encoded once, for all of a job's calls.
type Picture struct {
	Digest  string // of the file
	encoded *llm.Picture
}

// Unreadable means that a picture's file is missing or corrupt.
type Unreadable struct{ error }

// LoadPicture waits for room in memory, then prepares the file and returns it with its bytes.
// The room is the job's until it ends, so a job loads one file at most; NewPicture serves for others.
func (s *Session) LoadPicture(ctx context.Context, path string) (*Picture, []byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, Unreadable{fmt.Errorf("%s is missing", path)}
	case err != nil:
		return nil, nil, Unreadable{err}
	case !info.Mode().IsRegular() || info.Size() > maxPictureFile:
		return nil, nil, Unreadable{fmt.Errorf("%s is no file of at most %d MB", path, maxPictureFile>>20)}
	}
	if err := s.engine.pictureBytes.Acquire(ctx, info.Size()); err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	s.pictureBytes += info.Size()
	s.mu.Unlock()
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, Unreadable{err}
	}
	picture, err := s.NewPicture(ctx, file)
	if unreadable, ok := errors.AsType[Unreadable](err); ok {
		err = Unreadable{fmt.Errorf("%s: %w", path, unreadable.error)}
	}
	return picture, file, err
}

// NewPicture prepares a picture file's bytes for the providers.
func (s *Session) NewPicture(ctx context.Context, file []byte) (*Picture, error) {
	// Decoded pixels take far more memory than their file, so only as many as there are cores exist at once.
	if err := s.engine.decoders.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.engine.decoders.Release(1)
	prepared, err := corpus.Prepare(file)
	if err != nil {
		return nil, Unreadable{err}
	}
	digest := sha256.Sum256(file)
	return &Picture{hex.EncodeToString(digest[:8]), llm.NewPicture(prepared.MIME, prepared.Data, prepared.Width, prepared.Height)}, nil
}

func (s *Session) release() {
	s.engine.pictureBytes.Release(s.pictureBytes)
}
