"""The option that chooses what a benchmark's seconds are."""

import time


def add_clock_option(parser):
    clocks = {"const": time.process_time, "default": time.perf_counter}
    help = "for a busy machine, at one thread"
    parser.add_argument("--cpu-time", dest="clock", action="store_const", help=help, **clocks)
