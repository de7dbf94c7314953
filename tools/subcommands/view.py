"""Write a page that shows a model's graph and IR, and what each pass changes.

The page is one file that works offline, and holds no weights.
"""

import argparse
import sys
from pathlib import Path

from netwright.support.errors import errors_at
from netwright.support.outputs import replacing
from netwright.tools.commands import check_is_not_the_model, output_path
from netwright.tools.input_file import InputFile
from netwright.tools.options import MODEL_HELP, add_inference_options, add_places_option, positive, with_flags
from netwright.tools.progress import progress


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    help = "the passes to step through, as in `optimize,lower`; default: none"
    parser.add_argument("-p", "--passes", default="", metavar="PIPELINE", help=help)
    help = "the page to write"
    parser.add_argument("-o", "--output", type=output_path, required=True, metavar="PAGE.html", help=help)
    add_places_option(parser)
    add_inference_options(parser)
    help = "how long Graphviz may take for one graph, which is otherwise drawn as a column; default: %(default)s"
    parser.add_argument("--layout-seconds", type=positive, default=20, metavar="N", help=help)


def main(args: argparse.Namespace) -> None:
    import netwright as nw
    from netwright.rewrite.pass_manager import flatten
    from netwright.tools.viewer.document import Document
    from netwright.tools.viewer.layout import Engine, check_engine
    from netwright.tools.viewer.steps import Recorder
    from netwright.transforms import parse_pipeline

    check_engine()
    check_is_not_the_model(args.output, args.model)
    source = InputFile.read(args.model)
    passes = list(flatten(with_flags(parse_pipeline(args.passes), args)))
    failure = None
    # This comes first, so that an output that cannot be written is found before the work.
    with replacing(args.output) as new:
        with errors_at(source.name), progress("loading"):
            module = nw.load(source.model(args.freeze_initializers), keep_nodes=False)
            recorder = Recorder(module)
        with progress("running passes", len(passes)) as advance:
            for step in passes:
                advance(step.name)
                try:
                    with errors_at(source.name):
                        recorder.run(step)
                except Exception as error:
                    failure = error
                    break
        document = Document(Path(source.name).name, args.passes, recorder.history.ops, Engine(args.layout_seconds))
        with progress("laying out", len(recorder.steps)) as advance:
            for recorded in recorder.steps:
                advance(recorded.name)
                document.add(recorded)
        new.write_text(document.html(), encoding="utf-8", newline="\n")
    for note in document.notes:
        print(f"note: {note}", file=sys.stderr)
    if failure:
        print(f"note: {args.output} has the steps before {recorder.steps[-1].name}, which failed", file=sys.stderr)
        raise failure
