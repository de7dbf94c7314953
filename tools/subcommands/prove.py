"""Find a graph and an input on which a pattern is wrong, or prove it right on the graphs near a seed."""

import argparse
import inspect
from pathlib import Path

import netwright as nw
from netwright.support.errors import NetwrightError, errors_at
from netwright.tools.commands import check_lit_output
from netwright.tools.input_file import InputFile
from netwright.tools.progress import progress


def add_options(parser: argparse.ArgumentParser) -> None:
    help = "graphs on which the pass fires; default: the lit test that has the name of the pass or of its file"
    parser.add_argument("model", nargs="?", metavar="SEED", help=help)
    parser.add_argument("-p", "--passes", required=True, metavar="PASS", help="the pass, or a pipeline")
    help = "where to write a counter-example, as a lit test"
    parser.add_argument("-o", "--output", type=Path, metavar="COUNTER.mlir", help=help)
    parser.add_argument("--pattern", metavar="NAME", help="only this pattern of the pass")
    help = "how many graphs to check for each pattern; default: %(default)s"
    parser.add_argument("--variants", type=int, default=1000, metavar="N", help=help)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the search; default: %(default)s")


def main(args: argparse.Namespace) -> int:
    from netwright.checking import Tolerances
    from netwright.checking.prove.campaign import prove
    from netwright.text.printer import module_text
    from netwright.tools.lit_tests import LitTest
    from netwright.transforms import parse_pipeline

    steps = parse_pipeline(args.passes)
    model = args.model or str(own_seed([type(step) for step in steps]))
    if args.output:
        check_lit_output(args.output, model)
    with errors_at(model), progress("proving") as advance:
        module = nw.load(InputFile.read(model).model(), keep_nodes=False)
        options = {"variants": args.variants, "seed": args.seed, "only": args.pattern}
        reports = list(prove(module, steps, on_progress=advance, **options))
    for report in reports:
        print(*report.lines(), sep="\n")
        if report.counter_example and not args.output:
            print(module_text(report.counter_example.case.module).rstrip())
    wrong = [report.counter_example for report in reports if report.counter_example]
    if wrong and args.output:
        LitTest.refuting(wrong[0]).save(args.output, args.load, Tolerances())
        print(f"wrote {args.output}")
    return int(bool(wrong))


def own_seed(passes: list[type]) -> Path:
    """Beside the file of the pass, or under a folder `tests` beside that or above it."""
    if len(passes) != 1:
        raise NetwrightError("give a seed: only a single pass has one of its own")
    source, name = Path(inspect.getfile(passes[0])).resolve(), getattr(passes[0], "name", "")
    files = [f"{stem}.mlir" for stem in (name.replace("-", "_"), name, source.stem)]
    beside = (source.with_name(file) for file in files)
    tested = (
        path for folder in source.parents[:5] for file in files for path in sorted(folder.glob(f"tests/**/{file}"))
    )
    for paths in (beside, (path for path in tested if "fixtures" not in path.parts)):
        if found := next(filter(Path.is_file, paths), None):
            return found
    raise NetwrightError(f"give a seed: there is no {files[0]} beside {source} or in a folder of tests near it")
