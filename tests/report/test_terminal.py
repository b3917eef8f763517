"""The terminal's report of a mix, and its pointer to one."""

import re

from support import CASES


def test_a_mix_has_a_row_for_each_class_and_queue(cli):
    models = [CASES / "cluster" / f"{name}.uml" for name in ("etl", "query")]
    arguments = *models, "--together", "--no-pnml", "--cv", 0
    out, (etl, query) = cli(*arguments).out, cli(*arguments, "--json").record["jobs"].values()
    # The queue admits one job, so the query waits for the whole load.
    waited, alone = etl["response_time"]["mean"], query["alone"]["mean"]
    row = f"query +{waited + alone:g} s +{waited:g} s +{alone:g} s +{1 + waited / alone:.1f}x"
    assert re.search(row, out)
    assert re.search(r"default +[\d.]+ % +100 % +100 % +fifo +1", out)
    assert "queue.default.jobs changes that" in out
    assert max(map(len, out.splitlines()[:-2])) <= 80


def test_only_a_run_that_is_mostly_queueing_is_told_of_together(cli):
    arguments = CASES / "cluster" / "query.uml", "--no-pnml", "--users", 6
    assert "--together" in cli(*arguments).out
    assert "--together" not in cli(*arguments, "--think", "1h").out
