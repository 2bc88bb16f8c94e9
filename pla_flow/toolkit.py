"""Helpers that the built-in plugins use, and any other may. docs/plugins.md lists them."""

from pla_flow.components.results import Manifest as Manifest
from pla_flow.components.results import Result as Result
from pla_flow.data.arrays import distinct as distinct
from pla_flow.data.arrays import is_frame as is_frame
from pla_flow.data.arrays import read_only as read_only
from pla_flow.data.arrays import require_memory as require_memory
from pla_flow.data.arrays import row_blocks as row_blocks
from pla_flow.data.features import features_of as features_of
from pla_flow.data.labels import Labels as Labels
from pla_flow.data.rows import RowInfo as RowInfo
from pla_flow.data.table import code_type as code_type
from pla_flow.online.error_counter import ErrorCounter as ErrorCounter
from pla_flow.online.options import KernelName as KernelName
from pla_flow.online.options import Order as Order
from pla_flow.online.options import Returns as Returns
from pla_flow.text.formats import detect_encoding as detect_encoding
from pla_flow.text.formats import json_text as json_text
from pla_flow.text.names import counted as counted
from pla_flow.text.names import find_column as find_column
from pla_flow.text.names import label_text as label_text
from pla_flow.text.names import listing as listing
from pla_flow.text.names import normalised as normalised
from pla_flow.text.summaries import summary_table as summary_table
from pla_flow.text.summaries import title_of as title_of
