"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

workflow = click.argument("file", metavar="WORKFLOW", type=PATH)
data = click.argument("paths", metavar="DATA...", type=PATH, nargs=-1, required=True)
out = click.option("--out", type=PATH, default="runs", show_default=True, help="The folder of runs.")
model_source = click.argument("source", metavar="MODEL_OR_RUN", type=PATH)
model_id = click.option("--model", "id", metavar="ID", help="Which of the run's models to use.")
output = click.option("-o", "--output", type=PATH, metavar="FILE", help="Write here, and not to the screen.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
plugin = click.option("--plugin", "plugins", type=PATH, multiple=True, metavar="FILE", help="A local plugin file.")
jobs = click.option("--jobs", type=click.IntRange(min=1), help="Processes to use. Default: all cores, if it helps.")
settings = click.option(
    "--set", "settings", multiple=True, metavar="PATH=VALUE", help="Change a value, as in train.pla.eta=0.5."
)
loader_settings = click.option(
    "--set", "settings", multiple=True, metavar="OPTION=VALUE", help="A loader option, as in label=species."
)
