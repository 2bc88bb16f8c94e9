"""Times plaflow beside its peers: python benchmarks/run.py [GROUP ...]. docs/speed.md has the method."""

import contextlib
import sys
import tempfile
import warnings

import accuracy
import batches
import beyond
import commands
import databases
import digits
import drafts
import files
import growth
import harness
import log_loss
import nights
import pages
import paths
import rows
import rules
import sql_export
import taggers
import texts
import training

GROUPS = {
    group.__name__: group
    for group in (
        training.pla,
        training.variants,
        rules.plugin_rule,
        rules.family,
        log_loss.logistic,
        rules.per_feature,
        rules.counting,
        beyond.pocket,
        beyond.dual,
        digits.digits,
        digits.many_digits,
        beyond.separability,
        paths.paths,
        commands.iris,
        files.business,
        drafts.drafts,
        drafts.drafted_page,
        drafts.long_drafts,
        files.numbers,
        files.large_files,
        databases.databases,
        commands.experiments,
        commands.selection,
        texts.texts,
        texts.other_texts,
        taggers.taggers,
        taggers.spans,
        rows.few_rows,
        accuracy.accuracy,
        batches.batches,
        nights.nights,
        nights.evaluate,
        sql_export.sql,
        pages.pages,
        commands.first_run,
        growth.figures,
        growth.tenfold,
        growth.handover,
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(GROUPS):
        sys.exit(f"No group {unknown.pop()}. The groups are {', '.join(GROUPS)}.")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or GROUPS:
            GROUPS[name]()
    print(f"\nTargets missed: {'; '.join(harness.misses) or 'none'}.")
