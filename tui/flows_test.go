//go:build unix

package tui_test

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mmforge/internal/llm/loopback"
)

func TestARunEndsOnItsResultsAndPrintsItsStatus(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3)
	_, release := w.hold("gpt-5.5")
	term := open(t, 80, 24, w.run()...)
	term.see("running", "3/3", "3 active", "15 problems", "pic0", "∠ABC", "quit")
	release()
	term.see("✓ finished", "6 qualified", "2 of 5", "/ qualified")
	term.press(enter, "picture pic", "generated 5")
	term.exit("q", 0)
	term.see("!Dashboard", "6 qualified · 3 disputed")
	equal(t, "a question reached the terminal raw", term.wrote("]0;retitled"), false)
}

func TestPauseQuitAndResume(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2)
	held, release := w.hold("gpt-5.5")
	term := open(t, 100, 30, w.run()...)
	term.until("both verify calls", func() bool { return held.Load() == 2 })
	term.press("p", "paused", "go on")
	term.press("q", "Quit while work is running?")
	term.press("n", "!Quit while")
	term.press("qy", "stopping", "2 calls in flight")
	release()
	term.exit("", 130)
	equal(t, "calls", w.calls.Load(), 4)

	term = open(t, 100, 30, append([]string{"review"}, w.access()...)...)
	term.see("unfinished", "No qualified problem")
	term.press("R", "(difficulty 2)", "estimated cost", "!elsewhere")
	term.press("y", "✓ finished", "qualified 4")
	term.exit("q", 0)
	equal(t, "problems written", w.made.Load(), 10)
}

func TestASecondInterruptLeavesAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.hold("gpt-5.5")
	term := open(t, 100, 30, w.run()...)
	term.see("1 active", "5 problems")
	term.signals <- os.Interrupt
	term.see("stopping")
	term.exit("\x03", 130)
}

func TestARefusalPausesAndOffersToGoOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.interfere.Store(new(func(_ context.Context, call loopback.Call) *loopback.Answer {
		if call.Key != "better-key" {
			return &loopback.Answer{Status: 401, Code: "invalid_api_key", Text: "Incorrect key."}
		}
		return &loopback.Answer{Status: 403, Code: "insufficient_user_quota", Text: "No money."}
	}))
	term := open(t, 100, 30, w.run()...)
	term.see("paused", "Incorrect key")
	term.press("better-key"+enter, "Start?")
	term.press("y", "the work needs you", "balance")
	w.interfere.Store(nil)
	term.press(enter, "✓ finished")
	term.exit("q", 0)
	equal(t, "the key was shown", term.wrote("better-key"), false)
}

func TestASpentBudgetExitsWithWorkLeft(t *testing.T) {
	t.Parallel()
	term := open(t, 100, 30, newWorld(t, 2).run("--budget", "0.0001")...)
	term.see("unfinished", "budget")
	term.press("R", "Budget")
	term.press(clear+"lots"+enter, `"lots" is no amount`)
	term.press(clear+"inf"+enter, `"inf" is no amount`)
	term.exit(esc+"q", 3)
}

func TestDecisionsAreOnDiskAndUndoOutlivesTheApp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2).finish()
	term := w.review()
	term.see("1 of 4", "求面积", "The verifier's way.", "How long is the seed's line?", "wrong · rules", "agrees", `!\angle`)
	term.press("ax", "✓ 1 · ✗ 1 · 3 of 4") // typed ahead, and each meets its own problem
	equal(t, "qualified", w.qualified(""), 3)
	equal(t, "the rejected one", w.qualified("amended"), 1)
	term.press("zXblurred"+enter, "4 of 4 ·", "!Dashboard")
	term.press(esc, "✗ 2 · 4 of 4")
	term.press("/blurred"+enter, "1 of 1", "note      blurred")
	term.exit("q", 0)

	term = w.review()
	term.see("4 of 4")
	term.press("uu", "✓ 1 · 2 of 4", "corrected from 11")
	equal(t, "qualified after two undos", w.qualified(""), 4)
	term.press("uu", "no review to undo")
	term.press(right+right+"a", "Only a qualified or disputed problem")
	term.exit("q", 0)
}

func TestDisputesAndEdits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1).finish()
	calls := w.calls.Load()
	term := w.review(w.access()...)
	term.press(right, "1 verifier", "2 second solve", "Another way.")
	term.press("2", "changed in review from 12")
	equal(t, "the picked answer with its solution", w.qualified(`"solution":"Another way.","answer":"13"`), 1)

	term.press(left+"e"+clear+"7"+enter, "by this answer the target solved")
	equal(t, "a problem that the target got", w.qualified("hard"), 0)
	equal(t, "calls", w.calls.Load(), calls)

	term.press("ue"+tab+"In metres, "+enter, "Test the new question now?", "Estimated cost $")
	equal(t, "untested, it qualifies", w.qualified("hard"), 0)
	term.press("y", "has been tested")
	equal(t, "tested, it qualifies", w.qualified("In metres, hard"), 1)
	term.exit("q", 0)
}

func TestBrowsing(t *testing.T) {
	t.Parallel()
	term := newWorld(t, 3).finish().review()
	term.see("qualified 6", "disputed 3", "solved 3", "dropped 3", "generated 15")
	term.press("/PIC1 amended", "qualified 1", "generated 1")
	term.press(esc, "generated 15")
	term.press(`/\angle nowhere`+enter, "No problem matches")
	term.press(esc+"f", "Transform")
	term.press(tab+right+enter, "qualified 3", "generated 3")
	term.press(esc+"f"+strings.Repeat(tab, 5)+left+enter, "book1", "generated 5")
	term.press(esc+left+"ss", "easiest first", "○ solved", "0%")
	term.click("dropped 3")
	term.see("− dropped", "It is as it is.")
	term.click("qualified 6")
	term.press("m", `\angle ABC`)
	term.press("my", "clipboard", `!\angle`)
	term.until("the copy", func() bool { return term.wrote("]52;c;" + base64.StdEncoding.EncodeToString([]byte("har"))) })
	term.press(enter, "I guess", "A first try.", "!Dashboard")
	term.press("c", "<problem id=", "doubao-seed-2-1-turbo")
	term.press("j"+enter, "Request", "Instructions", "gpt-5.5")
	term.press(esc+"zz+", "60×6", "braille", "1.5×")
	term.until("the picture", func() bool {
		return strings.ContainsFunc(term.text(), func(r rune) bool { return r > '⠀' && r <= '⣿' })
	})
	term.press(esc+esc+"?", "reject with a reason", "No work is running.")
	term.exit(esc+"q", 0)
}

func TestSpotCheckCountsOnlyDrawnProblems(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2).finish()
	term := w.review()
	term.press("a"+tab, "73 sound ones in a row", "1 of 1")
	term.press("aa", "2 of 2 sound", "71 more")
	term.press("x", "2 of 3 sound", "20.8–93.9%", "3 of 3")
	term.exit("q", 0)
	_, status := headless("status", "--run-dir", w.dir)
	equal(t, status, strings.Contains(status, "2 of 3 sound"), true)
}

func TestRerunShowsOldBesideNewAndGoesBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2).finish()
	term := w.review(w.access()...)
	term.press("r", "replaces")
	term.press(left, "the attempts on 5 problems of 1 picture (2 qualified)", "from earlier results")
	term.press(tab+right+tab+"genius", "10 problems of 2 pictures")
	term.press(enter, "Before", "2 of 5 qualified", "0 of 5 qualified", "difficulty by genius", "picture 1 of 2", "changed")
	equal(t, "qualified after the rerun", w.qualified(""), 0)
	term.press("B", "in force again")
	equal(t, "qualified after going back", w.qualified(""), 2)
	code, output := headless(w.run()...) // the open app has let go of the claim
	equal(t, output, code, 0)
	term.exit("q", 0)
}

func TestAnotherProcessIsFollowedAndReviewedMeanwhile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2).finish()
	term := w.review()
	_, release := w.hold("doubao-seed-2-1-turbo")
	done := make(chan int)
	go func() {
		code, _ := headless(w.run("--passes", "2")...)
		done <- code
	}()
	term.see("running elsewhere")
	term.press("x", "✗ 1")
	term.press("r", "Another process")
	release()
	equal(t, "the other process", <-done, 0)
	term.see("✓ finished", "qualified 8", "✗ 1")
	equal(t, "qualified", w.qualified(""), 7)
	term.exit("q", 0)
}

func TestInsightComparesTwoRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1).finish()
	w.dir = filepath.Join(w.dir, "..", "second")
	term := w.finish("--target-model", "genius").review()
	term.press(tab+tab, "Funnel", "Drop reasons", "invalid", "By transform")
	term.press("c"+enter, "second beside first", "0.0% (0.0–43.4%)", "40.0% (11.8–76.9%)", "genius", "The prompts are the same.")
	term.press(tab, "Spending", "unknown")
	term.exit("q", 0)
}

func TestHomeStartsListsAndOpensRuns(t *testing.T) {
	w := newWorld(t, 2)
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("mmforge.toml", []byte("base_url = '"+w.url+"'\nper_image = 5\n"), 0o644))
	term := open(t, 80, 24)
	term.see("No runs yet", "Watch the demo")
	term.press("n"+enter, "multimodal_math_seed", "`mmforge in")
	term.press(clear+w.seeds+tab+clear+"many"+enter, `"many" is no whole number`)
	term.press(clear+"All"+enter, "2 pictures to do", "estimated cost $")
	term.press("n", "New run")
	_, err := os.Stat("output")
	equal(t, "a refused plan left nothing", os.IsNotExist(err), true)
	term.press(enter, "Start?")
	term.press("y", "✓ finished", "4 qualified")
	term.press(esc, "runs in output", "✓ finished", "2 solved")
	term.press("R", "nothing left to do")
	term.press(enter, "Dashboard", "pic1")
	term.press(esc+"d", "simulated", "running")
	term.press("\x03")
	term.until("the stop", func() bool { return len(term.exited) > 0 || strings.Contains(term.text(), "stopping") })
	term.signals <- os.Interrupt
	term.exit("", 130)
}

func TestHomeStartsATeachersRun(t *testing.T) {
	w := newWorld(t, 1)
	t.Chdir(t.TempDir())
	w.dir = filepath.Join("output", "first")
	w.finish()
	check(t, os.WriteFile("mmforge.toml", []byte("base_url = '"+w.url+"'\n"), 0o644))
	term := open(t, 80, 24)
	term.see("✓ finished")
	term.press("e"+right, "the qualified problems of first")
	term.press(tab+tab+tab+clear+"9, 5"+enter, "Sizes: write")
	term.press(clear+"5, 9"+enter, "Start?", "evolve_", "from 2 problems")
	term.press("n"+esc+"D", "simulated", "round 1", "following")
	term.signals <- os.Interrupt
	term.until("the stop", func() bool { return len(term.exited) > 0 || strings.Contains(term.text(), "stopping") })
	term.signals <- os.Interrupt
	term.exit("", 130)
}

func TestWithoutAScreen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	code, output := headless()
	equal(t, output, code == 0 && strings.Contains(output, "Forge:"), true)
	code, output = headless("reveiw")
	equal(t, output, code == 2 && strings.Contains(output, "did you mean review?"), true)
	code, output = headless(w.run()[1:]...)
	equal(t, output, code == 0 && strings.Contains(output, "2 qualified"), true)
	code, output = headless("review", "--run-dir", w.dir)
	equal(t, output, code == 1 && strings.Contains(output, "needs a terminal"), true)
	code, output = headless("review", "--run-dir", w.seeds)
	equal(t, output, code == 1 && strings.Contains(output, "is not a run folder"), true)

	term := open(t, 60, 20, "review", "--run-dir", w.dir)
	term.see("too small", "80×24")
	term.exit("xq", 0)
	equal(t, "qualified after an unseen key", w.qualified(""), 2)
	open(t, 80, 24, "review", "--run-dir", w.dir, "--graphics", "oil").exit("", 2)
}
