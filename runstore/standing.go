package runstore

import (
	"strings"
	"time"
)

// A Standing is what the commit log says of one picture.
type Standing struct {
	stamps  [4]packedStamp // the latest that each stage has had
	Trouble *Trouble
	// Revisions is the highest revision that any of its results has ever had.
	Revisions int
	present   [4]bool
	dirty     bool
}

// Has reports whether the picture has a result in the stage.
func (s Standing) Has(stage Stage) bool { return s.present[stage.Index()] }

// Stamp returns the stage's stamp, without its Image and At, or nil if the picture has no such result.
func (s Standing) Stamp(stage Stage) *Stamp {
	if !s.Has(stage) {
		return nil
	}
	return s.Latest(stage)
}

// Latest is Stamp, but outlives the result's folder, so that the same revision and model can rebuild it.
func (s Standing) Latest(stage Stage) *Stamp { return s.stamps[stage.Index()].unpack() }

// Lost reports whether the picture has had a result in the stage, and has none now.
func (s Standing) Lost(stage Stage) bool {
	return !s.Has(stage) && s.stamps[stage.Index()].shape != nil
}

// Started reports whether the picture has ever had a result.
func (s Standing) Started() bool { return s.stamps != [4]packedStamp{} }

// Unreadable reports whether the picture's file was missing or corrupt when it was last tried.
func (s Standing) Unreadable() bool { return s.Trouble != nil && s.Trouble.Unreadable }

// A packedStamp holds the few fields that differ between nearly all stamps, and shares the rest. There may be millions.
type packedStamp struct {
	shape       *Stamp // nil: no stamp
	outputInput string
	costUSD     float64
	bytes       int64
}

// shapes holds each combination of the shared fields once.
type shapes map[Stamp]*Stamp

func (known shapes) pack(stamp Stamp) packedStamp {
	packed := packedStamp{outputInput: stamp.Output + "/" + stamp.Input, costUSD: stamp.CostUSD, bytes: stamp.Bytes}
	stamp.Image, stamp.At, stamp.Input, stamp.Output, stamp.CostUSD, stamp.Bytes = "", time.Time{}, "", "", 0, 0
	if packed.shape = known[stamp]; packed.shape == nil {
		stamp.Recipe, stamp.Model = strings.Clone(stamp.Recipe), strings.Clone(stamp.Model) // the decoder's strings share large blocks
		packed.shape = new(stamp)
		known[stamp] = packed.shape
	}
	return packed
}

func (p packedStamp) unpack() *Stamp {
	if p.shape == nil {
		return nil
	}
	stamp := *p.shape
	stamp.Output, stamp.Input, _ = strings.Cut(p.outputInput, "/") // an output is a fingerprint, with no slash
	stamp.CostUSD, stamp.Bytes = p.costUSD, p.bytes
	return &stamp
}
