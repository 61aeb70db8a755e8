package demo

// starterFigures is empty until the starter corpus is drawn, so every picture is skipped.
func starterFigures() []*figure { return nil }
