"""No column is lost or overwritten because of its name or its index."""

import pyarrow as pa
import pytest
from pyarrow import feather

from pla_flow import Context, DataError
from pla_flow_plugins.loaders import Arff, Csv, Feather
from support import write


def test_a_repeated_name_gets_a_number_that_no_other_column_has():
    table = Csv(path=write("a.csv", "a,a,a.1,a,y\n1.5,2.5,3.5,4.5,p\n5.5,6.5,7.5,8.5,q\n")).load(Context())
    assert table.source.columns == ("a", "a.2", "a.1", "a.3", "y")
    assert table.numbers.whole()[0].tolist() == [1.5, 2.5, 3.5, 4.5]


def test_a_typed_file_with_two_columns_of_one_name_is_refused(tmp_path):
    table = pa.table([[1.5, 2.5], [3.5, 4.5], ["p", "q"]], names=["a", "a", "y"])
    feather.write_feather(table, tmp_path / "a.feather")
    with pytest.raises(DataError, match="several columns with the name 'a'"):
        Feather(path=tmp_path / "a.feather").load(Context())


def test_a_sparse_arff_row_cannot_count_from_the_end():
    text = "@relation r\n@attribute x real\n@attribute y {p,q}\n@data\n{0 1.5}\n{-1 q}\n"
    with pytest.raises(DataError, match="line 6: expected"):
        Arff(path=write("a.arff", text)).load(Context())
