import json
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stereolint.core.categories import CATEGORIES
from stereolint.core.errors import UsageError
from stereolint.core.result import Finding, Result
from stereolint.report.jsonfile import read_results, render, write_results
from stereolint.report.junit import write_junit
from stereolint.report.page import usual_causes
from stereolint.report.spool import open_spool

texts = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("<>&\"'\0\x1b\udcff"), max_size=12)
scores = st.integers(0, 1000).map(lambda n: n / 1000)
boxes = st.tuples(*[st.integers(0, 9000)] * 4)
findings = st.builds(
    Finding,
    st.sampled_from(CATEGORIES),
    scores,
    st.fixed_dictionaries({"left": boxes, "right": boxes}),
    texts,
    st.none() | st.tuples(st.integers(0, 9), st.integers(9, 99)),
    reason=texts,
)
some = st.lists(findings, max_size=2)
verdicts = st.sampled_from(["ok", "fault", "error"])
results = st.builds(Result, texts, verdicts, st.none() | scores, some, st.none() | texts, ignored=some)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(results, max_size=4))
def test_any_results_survive_json_and_junit(tmp_path_factory, run):
    file = tmp_path_factory.getbasetemp() / "results"
    write_results(file, run)
    assert read_results(file) == run
    with open_spool() as spool:
        for result in run:
            spool.add(result)
        write_junit(file, spool, spool.verdicts)
    (suite,) = ElementTree.parse(file).getroot()
    kinds = ["error" if case.findall("error") else "fault" if case.findall("failure") else "ok" for case in suite]
    assert kinds == [result.verdict for result in run]
    assert [int(suite.get(key)) for key in ("failures", "errors")] == [kinds.count("fault"), kinds.count("error")]
    for case, result in zip(suite, run, strict=True):
        assert case.get("name") == result.source or not result.source.isprintable()


def test_numpy_values_and_infinities_become_strict_json():
    result = Result("a", "ok", np.float32(0.25), unknown={"range": np.array([1, np.inf]), "near": {"m": np.nan}})
    (written,) = json.loads("".join(render([result])))["results"]
    assert (written["score"], written["range"], written["near"]) == (0.25, [1, None], {"m": None})


def test_results_redirected_by_powershell_are_read(tmp_path):
    (tmp_path / "out.json").write_text("".join(render([Result("é", "ok")])), encoding="utf-16")
    assert read_results(tmp_path / "out.json") == [Result("é", "ok")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"schema": 2, "results": []}', "schema 2"),
        ('{"schema": 1, "results": [{"source": "a"', "not a results file"),
        ('{"schema": 1, "results": [{"source": "a"}]}', "verdict"),
        ('{"schema": 1, "results": [{"source": 7, "verdict": "ok"}]}', "Expected `str`, got `int`"),
        ('{"schema": 1, "results": [{"findings": [{"boxes": {"left": [1, 2]}}]}]}', "length 4"),
        ("[]", "not a results file"),
    ],
)
def test_a_wrong_results_file_is_named(tmp_path, text, message):
    (tmp_path / "out.json").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_results(tmp_path / "out.json")


def test_every_category_has_its_causes_with_the_general_one_first():
    assert {name: next(iter(causes)) for name, causes in usual_causes().items()} == dict.fromkeys(
        CATEGORIES, "Any engine"
    )
    assert set().union(*usual_causes().values()) == {"Any engine", "Unity", "Unreal", "Godot", "WebXR"}
