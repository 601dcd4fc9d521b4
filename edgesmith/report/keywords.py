"""What a report says of a keyword detector."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from edgesmith.report import plots
from edgesmith.report.html import Section
from edgesmith.report.tables import Table
from edgesmith.tasks.keywords import CONDITIONS, HITS, KeywordAnswers
from edgesmith.training.keywords.clips import Clip
from edgesmith.training.trainer import Outcome

_OTHER_THRESHOLDS = (-3, -2, -1, 0, 1, 2, 3)  # In log-odds, from the chosen one.


def sections(outcome: Outcome[Clip]) -> Iterator[Section]:
    answers = outcome.answers["int8"]
    assert isinstance(answers, KeywordAnswers)
    rates = answers.false_triggers / answers.hours
    hits = {name: 100 * hit.mean(axis=1) for name, hit in answers.hits.items()}
    speech = f"{answers.hours:.2f} hours of {'synthetic speech' if answers.synthetic else 'held-out background'}"
    curve = plots.trade_off(
        rates,
        {CONDITIONS[name].capitalize(): values for name, values in hits.items()},
        answers.chosen,
        title=f"Hits against false triggers, in {speech}",
        x_label=answers.false_trigger_rate.title,
        y_label="Hits, %",
    )
    chosen = answers.log_odds[answers.chosen]
    shown = dict.fromkeys(np.abs(answers.log_odds - chosen - offset).argmin() for offset in _OTHER_THRESHOLDS)
    rows = [
        [
            f"{expit(answers.log_odds[at]):.4g}{' (chosen)' * int(at == answers.chosen)}",
            *(each[at] for each in hits.values()),
            rates[at],
        ]
        for at in shown
    ]
    titles = [HITS[name].title for name in hits]
    caption = f"In int8, on {len(answers.true):,} words and {speech}."
    table = Table(["Threshold", *titles, answers.false_trigger_rate.title], rows, caption=caption)
    yield Section("Thresholds", [curve, table])

    own = {outcome.scored.bundle.labels[at]: answers.true == at for at in np.unique(answers.true)}
    rows = [
        [label, int(words.sum()), *(100 * hit[answers.chosen, words].mean() for hit in answers.hits.values())]
        for label, words in own.items()
    ]
    yield Section("Keywords", [Table(["Keyword", "Words scored", *titles], rows)])
