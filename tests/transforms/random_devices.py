"""Two exact targets, each of which takes a random set of all ops. One is lowered to loops, and one generates code."""

import random
from importlib import import_module

from netwright import extend as x
from netwright.extend import nn
from netwright.interpret.interpreter import Interpreter
from netwright.lowering.kernels import takes_kernels

PLACES = "looping,launching,host"
FUNCTIONS = []


class RandomDevice(x.Target):
    ops = tuple(filter(takes_kernels, nn.NN.operations))
    seed = 0

    def takes(self, op):
        return random.Random(f"{self.seed} {self.name} {op.name}").random() < 0.5

    def check(self, op):
        x.ensure(self.takes(op), "it was not drawn")


def run_function(*arrays, number):
    return import_module("tests.transforms.random_devices").FUNCTIONS[number](*arrays)


def define():
    x.library_kernel(run_function)

    @x.define_target("looping")
    class Looping(RandomDevice):
        layout = "nhwc"

    @x.define_target("launching")
    class Launching(RandomDevice):
        def generate(self, function):
            copy = function.clone()
            FUNCTIONS.append(lambda *arrays: tuple(Interpreter().call(copy, *arrays)))
            return x.Executable(run_function, keywords={"number": len(FUNCTIONS) - 1})
