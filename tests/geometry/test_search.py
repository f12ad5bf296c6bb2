import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from shapes import seeds

from dota_map_plugin.geometry.ranking import rank
from dota_map_plugin.geometry.search import build_index, map_pairs


def random_hulls(rng, count):
    corners = rng.uniform(-300, 300, (count, 2)).round()
    return np.hstack([corners, corners + rng.pareto(1, (count, 2)).round() * 10])


@given(seeds, st.integers(0, 700), st.integers(0, 60), st.sampled_from([0.0, 1.0]))
def test_finds_exactly_the_pairs_that_trying_all_does(seed, indexed, asked, margin):
    rng = np.random.default_rng(seed)
    a, b = random_hulls(rng, asked), random_hulls(rng, indexed)
    a_groups, b_groups = rng.integers(0, 4, asked), rng.integers(0, 3, indexed)
    blocks = map_pairs(
        lambda *pairs: np.stack(pairs), a, a_groups, build_index(b, b_groups), margin
    )
    meet = (b[:, :2] < a[:, None, 2:] + margin) & (b[:, 2:] > a[:, None, :2] - margin)
    expected = np.argwhere(meet.all(axis=2) & (a_groups[:, None] == b_groups))
    assert sorted(np.hstack(blocks).T.tolist()) == expected.tolist()


@given(seeds, st.integers(0, 80))
def test_ranking_is_a_full_sort_by_content(seed, count):
    groups, scores, *keys = np.random.default_rng(seed).integers(0, 3, (5, count))
    table = np.column_stack([groups, -scores, *keys])
    assert table[rank(groups, scores.astype(float), keys)].tolist() == sorted(table.tolist())
