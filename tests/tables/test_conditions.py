import pandas as pd
import pytest

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.conditions import all_but
from fuzzysift.tables.inputs import read_input
from fuzzysift.tables.options import FileOptions, TableOptions

TABLE = """\
n,Sample type,age (years),dose,seen,who
1,QC,pool,"1,5",2019-12-31,O'Neil
2,patient,17,"2,5",2020-01-01 10:30,A and B
3,Patient,40,"10,25",2021-05-01,x
4,,65.5,,,x
5,blank,,"0,5",2020-06-30,x
"""


@pytest.fixture
def kept(tmp_path):
    (path := tmp_path / "table.csv").write_text(TABLE)

    def kept(where, training=True):
        given = {"path": str(path), "where": where}
        options = TableOptions(target="n", **given) if training else FileOptions(**given)
        return (read_input(options, ["n"]).rows - 1).tolist()

    return kept


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("Sample type != QC", [2, 3, 4, 5]),
        ("`sample type` == 'patient'", [2, 3]),
        ("Sample type not in (QC, blank)", [2, 3, 4]),
        ("Sample type in ['QC', \"blank\"] OR n=2", [1, 2, 5]),
        ("Sample type = missing", [4]),
        ("Sample type != ''", [1, 2, 3, 5]),
        ("Sample type <> QC and 'age (years)' >= 18", [3, 4]),
        (["n > 1", "'age (years)' < 6.55e1"], [2, 3]),
        ("n = 1 or n = 2 and n = 3", [1]),
        ("(n = 1 | n = 2) & not n = 1.0", [2]),
        ("n != 77 and n > -1", [1, 2, 3, 4, 5]),
        ("dose <= 2.5", [1, 2, 5]),
        ("seen <= 2020-01-01", [1, 2]),
        ("who = O'Neil", [1]),
        (all_but("who", "A and B"), [1, 3, 4, 5]),
        (all_but("age (years)", "pool"), [2, 3, 4, 5]),
    ],
)
def test_the_rows_that_meet_a_condition(kept, where, rows):
    assert kept(where) == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("Sample typo != QC", "no column 'Sample typo'.*Did you mean 'Sample type'"),
        ("Sample type != blanks", "'blanks'.*Did you mean 'blank'"),
        ("n > 9", "No row meets"),
        ("'age (years)' > 18", "has 'pool' .first in row 2"),
        ("n > many", "needs a number"),
        ("who < 2020-01-01", "compares dates"),
        ("n", "should come at its end"),
        ("", "a column should come"),
        ("n = 1)", r"before '\)'"),
        ("who = 'x", "a value should come"),
        ("(" * 2000, "too many parts"),
        ("print('x') == 1", "no column 'print'"),
    ],
)
def test_a_faulty_condition_is_named(kept, where, message):
    with pytest.raises(Refusal, match=message):
        kept(where)


def test_new_rows_need_not_have_the_value_that_is_to_go(kept):
    assert kept("Sample type != standard", training=False) == [1, 2, 3, 4, 5]


def test_the_guard_offers_the_condition_that_drops_quality_controls(read, clinic):
    pooled = clinic[:12].assign(diagnosis="QC", platelets=clinic.platelets + 1)
    both = pd.concat([clinic.assign(type="sample"), pooled.assign(type="pool").dropna()])
    with pytest.raises(Refusal, match="--where 'diagnosis != QC'"):
        read(both)
    table = read(both, where="diagnosis != QC")
    pd.testing.assert_frame_equal(table.features, read(clinic).features)
    assert table.left_out == {"type": "has one value in the rows that are kept"}
    assert "60 of 72 rows meet" in table.notes[0]
