import numpy as np
import pytest
from scipy import stats
from support import counts, noise, standardised

from scca import InputError, SparseCCA
from scca.arrays.prepared import EVERY, Prepared
from scca.data.table import Table
from scca.preparation.filters import usable_features
from scca.preparation.recipe import Rows, unfitted_recipe
from scca.preparation.shape import choose_transforms as choose
from scca.preparation.transforms import Transform
from scca.settings.tables import TableSettings

RNG = np.random.default_rng(0)
FACTOR = RNG.standard_normal((200, 1))


def choose_transforms(tables, asked):
    return choose([Table.of("x", [""] * t.shape[1], t) for t in tables], asked)


def prepared(table, transform="none", confounders=None, **settings):
    rows, terms = np.arange(len(table)), table[:, :0] if confounders is None else confounders
    (chosen,) = choose_transforms([table], [transform])
    given = Rows(table, rows, terms)
    recipe, *_ = unfitted_recipe(table, rows, chosen, TableSettings(**settings)).refitted(given)
    return recipe.apply(given)[0].columns(EVERY)


def test_transforms_equal_their_formulas():
    table = np.exp(noise(0, 30, 6)[0])
    logs = np.log(table)
    np.testing.assert_allclose(prepared(table, "log"), standardised(logs))
    np.testing.assert_allclose(
        prepared(table, "clr"), standardised(logs - logs.mean(axis=1)[:, None])
    )
    agreement = prepared(table, "rank") * standardised(stats.rankdata(table, axis=0))
    assert agreement.mean(axis=0).min() > 0.99


@pytest.mark.parametrize("transform", ["log", "lognorm", "logcpm", "clr", "rank"])
def test_the_pseudocount_follows_the_scale(transform):
    table = counts(0)[0]
    np.testing.assert_allclose(
        prepared(table * 1e-6, transform), prepared(table, transform), atol=1e-8
    )


def test_log_of_negative_values_is_refused():
    with pytest.raises(InputError, match=r"y_transform.*negative"):
        SparseCCA(y_transform="clr").fit(*noise(0, 30, 4))


def test_confounders_are_fitted_on_the_observed_cells_only():
    table, confounders = noise(0, 50, 3)
    table += confounders @ [[3], [1], [0]]
    table[:15, 0] = np.nan
    design = np.column_stack([np.ones(50), confounders])[15:]
    residuals = np.append(
        np.zeros(15), table[15:, 0] - design @ np.linalg.lstsq(design, table[15:, 0])[0]
    )
    np.testing.assert_allclose(
        prepared(table, "none", confounders)[:, 0], residuals / residuals.std(), atol=1e-7
    )


def test_near_constant_mostly_missing_and_rare_features_are_dropped():
    table, rows = noise(0, 100, 5)[0], np.arange(100)
    table[:, 1], table[:, 2] = 7 + (rows < 5), rows < 12
    table[:, 3] = 0.1
    assert list(usable_features(Prepared.of(table), 0)) == [True, False, True, False, True]
    table[:60, 4] = np.nan
    assert list(usable_features(Prepared.of(table), 0.2)) == [True, False, False, False, False]


READS = counts(0)[0]
SHAPES = {
    "bulk reads": (READS, "logcpm"),
    "estimated reads": (READS * RNG.uniform(0.9, 1, READS.shape), "logcpm"),
    "cells": (RNG.poisson(RNG.lognormal(-2, 1.5, 500) * np.exp(0.4 * FACTOR)), "logcpm"),
    "rarefied": (RNG.multinomial(2000, RNG.dirichlet(np.full(100, 0.3), 200)), "logcpm"),
    "proportions": (RNG.dirichlet(np.full(40, 0.2), 200).round(3), "logcpm"),
    "deep reads": (RNG.poisson(np.full(40, 30) * np.exp(0.5 * FACTOR)), "lognorm"),
    "peak areas": (np.round(RNG.lognormal(12, 1, (200, 40)) * np.exp(FACTOR)), "lognorm"),
    "intensities": (RNG.lognormal(5, 1.5, (200, 40)), "log"),
    "logged reads": (np.log2(1 + READS), "none"),
    "logged cells": (np.log1p(RNG.poisson(RNG.lognormal(-2, 1.5, (1, 500)), (200, 500))), "none"),
    "genotypes": (RNG.binomial(2, RNG.uniform(0.01, 0.5, 300), (200, 300)), "none"),
    "dosages": (2 * RNG.beta(0.1, 0.5, (200, 50)), "none"),
    "ratings": (np.round(1 + FACTOR + RNG.standard_normal((200, 30))).clip(1, 5), "none"),
    "sliders": (np.round(20 * np.exp(FACTOR + RNG.normal(size=(200, 30)))).clip(0, 100), "none"),
    "scores": (np.round(100 + 10 * FACTOR + 10 * RNG.standard_normal((200, 30))), "none"),
    "volumes": (
        np.round(RNG.lognormal(8, 2, 60) * RNG.normal(1 + FACTOR / 10, 0.1, (200, 60))),
        "none",
    ),
}


@pytest.mark.parametrize("kind", SHAPES)
def test_the_transform_follows_the_shape(kind):
    table, expected = SHAPES[kind]
    assert choose_transforms([table.astype(float)], ["auto"])[0].name == expected


def test_a_level_is_a_feature_only_if_no_other_table_could_share_it():
    alone = choose_transforms([READS, FACTOR[:80]], ["auto", "auto"])
    shared = choose_transforms([READS, READS], ["auto", "auto"])
    assert [choice.level for choice in alone + shared] == [
        "feature",
        "none",
        "adjusted",
        "adjusted",
    ]


def test_lognorm_is_blind_to_dilution():
    plain = RNG.lognormal(5, 1, (200, 30))
    transform, found = Transform("lognorm").fitted(Prepared.of(plain)), []
    for table in (plain, plain * np.exp(FACTOR)):
        divisors, level = transform.measure(Prepared.of(table))
        found.append(np.column_stack([transform.apply(table.copy(), EVERY, divisors), level]))
    np.testing.assert_allclose(found[1] - found[0], FACTOR * (np.arange(31) == 30), atol=1e-12)


def test_a_floor_is_half_a_lower_bound_under_a_logarithm():
    table = np.exp(noise(0, 40, 3)[0])
    gappy = np.where(table < 0.6, np.nan, table)
    smallest = np.sort(np.log(gappy), axis=0)[:5]
    bound = np.exp(smallest.mean(axis=0) - 2 * smallest.std(axis=0, ddof=1))
    by_hand = np.log(np.where(table < 0.6, bound / 2, table))
    np.testing.assert_allclose(prepared(gappy, "log", impute="floor"), standardised(by_hand))
