"""Problems to work by hand. An exercise poses a new problem for each seed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

from numpy.random import Generator

from nablab_engine.errors import InputError
from nablab_engine.probes.microscope.problems import backward, counting, losses, scales, scores, updates
from nablab_engine.probes.microscope.problems.problem import HandProblem
from nablab_engine.randomness import Stream


@dataclass(frozen=True)
class Exercise:
    title: str
    about: str
    pose: Callable[[Generator], HandProblem]


EXERCISES = {
    "backward": Exercise(
        "Backpropagation, one unit",
        "The forward pass, the chain rule and one step of gradient descent",
        partial(backward.through_a_graph, units=1),
    ),
    "backward_two": Exercise(
        "Backpropagation, two units",
        "The same step, with two hidden units",
        partial(backward.through_a_graph, units=2),
    ),
    "matrices": Exercise(
        "A layer in matrix form", "The backward pass of a dense ReLU layer, for a batch", backward.in_matrices
    ),
    "softmax": Exercise(
        "Softmax and cross-entropy", "From logits to probabilities, the loss and its gradient", losses.softmax
    ),
    "sigmoid": Exercise(
        "A sigmoid neuron's two losses", "Binary cross-entropy against MSE, with their gradients", losses.sigmoid
    ),
    "parameters": Exercise(
        "Parameter counts", "Counting the parameters of dense layers, a norm and dropout", counting.parameters
    ),
    "convolution": Exercise(
        "Convolution shapes", "Output size and parameters, from kernel, stride and padding", counting.convolution
    ),
    "scores": Exercise(
        "Precision, recall and F1", "From four counts to the scores of a classifier", scores.from_counts
    ),
    "auc": Exercise("ROC AUC from pairs", "A point of the ROC curve, and the area under it", scores.from_ranks),
    "adam": Exercise("An Adam step", "m, v and bias correction, for the first two updates", updates.adam),
    "optimisers": Exercise(
        "Momentum, Adagrad and RMSProp", "Two updates by each, from the same gradients", updates.three_optimisers
    ),
    "penalties": Exercise(
        "Penalties, dropout and clipping", "L1, L2, dropout's rescaling and a clipped gradient", scales.restraints
    ),
    "initialisers": Exercise(
        "Xavier, He and depth", "Starting variances, and a factor that compounds by layer", scales.initialisers
    ),
    "norms": Exercise("Batch norm or layer norm", "Which numbers each one averages", scales.norms),
}


@lru_cache(maxsize=32)  # a problem is marked many times
def pose(exercise: str, seed: int) -> HandProblem:
    if exercise not in EXERCISES:
        raise InputError(f"an exercise is one of {', '.join(EXERCISES)}; got {exercise!r}")
    return EXERCISES[exercise].pose(Stream(seed, "problem").at())
