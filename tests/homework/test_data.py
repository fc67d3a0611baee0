import hashlib
import math

import numpy as np
import pytest

from regkit.homework.answers.data import Draws, normal_id, student_data


def test_the_draws_never_change():
    # Notebooks that students already hold depend on these exact numbers.
    rng = Draws("s1234567")
    assert rng.uniform(size=2).tolist() == [0.7129762515227277, 0.004247250394733504]
    assert rng.normal(size=3).tolist() == [
        -0.5395107703077355,
        0.006097584491914482,
        -0.7255701578738408,
    ]
    assert rng.integers(0, 100, 4).tolist() == [64, 93, 75, 3]
    assert rng.permutation(5).tolist() == [0, 3, 4, 2, 1]


def test_a_uniform_draw_is_the_documented_hash():
    word = int.from_bytes(hashlib.shake_256(b"regkit 1:1:ada").digest(8), "big")
    assert Draws("ada").uniform() == (word >> 11) / 2**53


def test_normal_draws_are_gaussian():
    draws = Draws("many").normal(size=4000)
    for point in (-2, -1, 0, 0.5, 2):
        assert np.mean(draws < point) == pytest.approx((1 + math.erf(point / 2**0.5)) / 2, abs=0.02)
    assert abs(np.corrcoef(draws[::2], draws[1::2])[0, 1]) < 0.06


@pytest.mark.parametrize(
    "typed", ["AB12", " ab12 ", "ab 12", "ＡＢ１２", "ab12\u200b", "\u00a0Ab12\t"]
)
def test_case_and_spaces_do_not_change_an_id(typed):
    assert normal_id(typed) == "ab12"


def test_placeholders_are_no_id_and_leading_zeros_count():
    assert normal_id("...") == normal_id("  ") == ""
    assert normal_id("007") != normal_id(7)


def test_last_digits_stay_out_of_the_data():
    def make(error):
        return student_data(lambda rng: {"x": rng.normal(size=50) * (1 + error)}, "ada").x

    assert make(0).tolist() == make(4e-16).tolist()
