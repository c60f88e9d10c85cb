import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from stand_ins.judge import stereolint

from stereolint.core.errors import InputError
from stereolint.core.result import Finding, Result
from stereolint.evaluation import metrics
from stereolint.evaluation.labels import read_labels
from stereolint.media import save_picture
from stereolint.report.jsonfile import write_results


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("app/frames").mkdir(parents=True)


@pytest.mark.parametrize("seed", range(4))
def test_figures_equal_scikit_learns(seed):
    reference = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(seed)
    faulty = rng.random(200) < 0.3
    scores = np.round(rng.normal(faulty, 0.7), 1)  # rounded, so that there are ties
    expected = reference.classification_report(faulty, scores > 0.5, output_dict=True)
    rows = metrics.classification(faulty, scores > 0.5).values()
    for row, name in zip(rows, ("True", "False", "macro avg", "weighted avg"), strict=True):
        assert list(row.values()) == pytest.approx(list(expected[name].values()))
    assert metrics.roc_auc(faulty, scores) == pytest.approx(reference.roc_auc_score(faulty, scores))
    natural = np.where(faulty, 237 / faulty.sum(), 3763 / (~faulty).sum())
    precision, recall, _ = reference.precision_recall_curve(faulty, scores, sample_weight=natural)
    assert metrics.best_f1(faulty, scores) == pytest.approx(
        (2 * precision * recall / (precision + recall + 1e-12)).max()
    )


@pytest.mark.parametrize(
    ("box", "located"),
    [((40, 40, 20, 20), True), ((50, 50, 20, 20), True), ((52, 52, 20, 20), False), ((0, 0, 100, 100), False)],
)
def test_a_box_must_hold_the_fault_and_little_else(box, located):
    mask = np.zeros((100, 200), bool)
    mask[40:60, 40:60] = True
    assert metrics.is_located(box, mask) == located


def test_eval_recovers_planted_figures():
    pytest.importorskip("matplotlib")
    on, off = (140, 40, 20, 20), (110, 5, 20, 20)
    cases = [  # the label's category, and the result's verdict, category and box
        ("object_omission", "fault", "object_omission", on),
        ("object_omission", "fault", "partial_object", off),
        ("lighting_shadow", "fault", "object_position", on),
        ("lighting_shadow", "error", None, None),
        ("", "fault", "object_omission", on),
        ("", "error", None, None),
        *[("", "ok", None, None)] * 8,
    ]
    mask = np.zeros((100, 200), np.uint8)
    mask[40:60, 140:160] = 255
    rows, results = ["file,label,category,eye"], []
    for index, (true, verdict, said, box) in enumerate(cases):
        rows.append(f"{index}.png,{'fault' if true else 'clean'},{true},{'right' if true else ''}")
        save_picture(f"app/masks/{index}.png", mask)
        findings = [Finding(said, 0.9, {"left": off, "right": box}, "")] if said else []
        results.append(Result(f"app/frames/{index}.png", verdict, 0.9 if said else 0.1, findings))
    Path("app/labels.csv").write_text("\n".join(rows))
    write_results("run.json", results)

    assert stereolint("eval", "app", "--results", "run.json", "--json", "figures.json", "--plot", "plot.png") == 2
    document = json.loads(Path("figures.json").read_text())
    hits, false_alarms = 237 * 0.75, 3763 * 0.2
    expected = {"recall": 0.75, "false_alarms": 0.2, "located": 2 / 3, "family": 2 / 3, "category": 1 / 3}
    expected |= {"accuracy": 11 / 14, "precision": hits / (hits + false_alarms)}
    expected |= {"f1": 2 * hits / (hits + false_alarms + 237), "errors": 2}
    assert {name: document["all"][name] for name in expected} == pytest.approx(expected, abs=1e-5)
    assert document["all"]["by_category"]["lighting_shadow"] == {"found": 1, "faults": 2}
    assert [Path(name).name for name in document["missed"] + document["falsely_flagged"]] == ["3.png", "4.png", "5.png"]
    with Image.open("plot.png") as plot:
        assert np.asarray(plot).std() > 10
    assert stereolint("eval", "app", "--results", "run.json", "--plot", "app/masks/0.png") == 2


def test_a_damaged_mask_is_named_and_loses_no_other_figure(capsys):
    Path("app/labels.csv").write_text("file,label,eye\na.png,fault,left")
    Path("app/masks").mkdir()
    Path("app/masks/a.png").write_text("no picture")
    write_results("run.json", [Result("app/frames/a.png", "fault", 0.9, [Finding("unclassified", 0.9, {}, "")])])
    assert stereolint("eval", "app", "--results", "run.json", "--json", "figures.json") == 2
    assert "cannot read the mask" in capsys.readouterr().out
    figures = json.loads(Path("figures.json").read_text())["all"]
    assert (figures["recall"], figures["located"]) == (1, None)


def test_labels_as_a_spreadsheet_saves_them():
    for eye in ("left", "right"):
        Path(f"app/frames/é_{eye}.png").touch()
    text = "sep=;\r\nBuild 7, Quest\r\n\r\nFile; Label; Category; Eye; Area\r\n"
    text += " E\u0301_left.png ;Fault;Object omission;Left;0,02\r\n;;;;\r\nb.png;clean\r\n"
    Path("app/labels.csv").write_bytes(text.encode("utf-8-sig"))
    faulty, clean = read_labels(["app"])
    assert (faulty.fault, faulty.category, faulty.eye, faulty.area) == (True, "object_omission", "left", 0.02)
    assert (len(faulty.source.paths), clean.fault) == (2, False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "names the columns file, label"),
        (b"file,label\n", "no rows"),
        (b"file,label\na.png,clean\nb.png,bad", "line 3: label must be clean or fault"),
        (b"file,label\na.png,clean\na.png,fault", "line 3: a.png is labelled twice"),
        (b"file,label,area\na.png,fault,big", "line 2: area must be a number"),
        (b"file,label,area\na.png,fault,5", "line 2: area must be a share"),
        (b"file,label\n,fault", "line 2: the file is missing"),
        ("file,label\né.png,clean".encode("cp1252"), "not UTF-8"),
    ],
)
def test_wrong_labels_are_named(content, message):
    Path("app/labels.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_labels(["app"])


@pytest.mark.parametrize("seed", range(5))
def test_a_row_finds_its_file_however_another_system_spells_it(seed):
    rng = np.random.default_rng(seed)
    files = [Path("app/frames/Sub", f"{n}{''.join(rng.choice(list('aZéÅñ가ж -'), 6))}.png") for n in range(10)]
    files[0].parent.mkdir()
    rows = ["file,label"]
    for file in files:
        file.touch()
        name = unicodedata.normalize(rng.choice(["NFC", "NFD"]), rng.choice(["/", "\\"]).join(file.parts[2:]))
        rows.append(f"{rng.choice([name, name.upper(), f'./{name}'])},clean")
    Path("app/labels.csv").write_text("\n".join(rows), encoding="utf-8")
    assert all(label.source.paths[0].samefile(file) for label, file in zip(read_labels(["app"]), files, strict=True))
