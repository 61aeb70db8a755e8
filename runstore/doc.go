// Package runstore is the run folder: stage results, the journal of model calls, reviews, and the log of commits.
//
// Its invariants, on which crashes, reviews during a run and cluster workers all rely:
//
//   - Stage folders, journals and reviews.jsonl are the truth. commits.jsonl only tells readers what changed, and
//     Repair rebuilds it from the folders. Everything under .cache can be deleted.
//   - Data is durable before the record that names it: a reply before its call, a call before the result that uses
//     it, a result before its commit.
//   - No file is changed in place. Logs are appended to, and all else is renamed into place, so hard links are safe.
//   - A picture's folders change only under its lock. Whoever changes existing ones first logs the picture as dirty,
//     so that a crash half way is found and mended.
//   - Each process appends to a journal of its own. A line that does not parse is skipped, never trusted.
package runstore
