"""Gradients, losses and training steps, as graphs that compile and save like any other."""

from netwright.api.training import Trainer, adam, cross_entropy, grad, sgd, step, weights, with_loss, with_weights

__all__ = ["Trainer", "adam", "cross_entropy", "grad", "sgd", "step", "weights", "with_loss", "with_weights"]
