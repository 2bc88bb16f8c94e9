"""Where the table lies in a text file or a worksheet: its separator, its header and its rows."""
