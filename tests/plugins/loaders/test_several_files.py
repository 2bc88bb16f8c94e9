"""Files that make one table, though they are not written alike."""

from support import inspect, write


def folder(*texts):
    for number, text in enumerate(texts):
        write(f"parts/{number}.csv", text)
    return inspect("parts")


def test_a_column_that_only_a_later_file_has_is_mentioned():
    [note] = folder("x,y\n1,a\n2,b\n", "x,age,y\n1,4,a\n2,5,b\n")["notes"]
    assert note.endswith("0.csv lacks them: age.")


def test_a_file_of_zeros_has_no_other_unit():
    assert folder("x,y\n$1,a\n$3,b\n", "x,y\n0,a\n0,b\n")["features"][0]["mean"] == 1


def test_a_label_is_one_class_under_both_decimal_marks():
    assert folder("x,y\n1.5,0.5\n2.5,1.5\n", "x;y\n1,5;0,5\n2,5;1,5\n")["classes"] == {"0.5": 2, "1.5": 2}
