"""Problems that count: the parameters of a dense network, and the shapes and parameters of a CNN."""

from numpy.random import Generator

from nablab_engine.data.features import indexed
from nablab_engine.probes.microscope.problems.problem import WHOLE, HandProblem, pick, pick_different

NO_BIASES = "The biases are missing."


def parameters(random: Generator) -> HandProblem:
    inputs, classes = pick(random, (11, 20, 30, 64, 100, 400, 784)), pick(random, (3, 4, 5, 10))
    first, second = sorted(pick_different(random, (12, 16, 32, 40, 50, 128, 200, 256), 2), reverse=True)
    norm = pick(random, ("Batch norm", "Layer norm"))
    statement = (
        f"A network takes {inputs} inputs through the layers below, to a softmax over {classes} classes. "
        "Count the parameters that training changes. Every dense layer has biases."
    )
    sizes = {"inputs": inputs, "units₁": first, "units₂": second, "classes": classes}
    problem = HandProblem(statement, WHOLE, dict(sizes), has_negatives=False)

    def dense(number: int, title: str, fan_in: str, units: str) -> None:
        problem.begin(title)
        slips = {
            f"{fan_in} + {units}": "That adds them. Every input is joined to every unit.",
            f"({fan_in} + 1) × {units}": "That includes the biases, which have a box of their own.",
        }
        if number > 1:
            slips[f"inputs × {units}"] = "This layer reads the layer before it, and not the network's inputs."
        if number == 2:
            slips[f"0.8 × {fan_in} × {units}"] = "Dropout silences units for one step, and removes no weights."
        problem.ask(
            indexed("weights", number), f"{fan_in} × {units}", "Each unit has a weight for each input.", slips
        )
        slips = {fan_in: "That is one for each input.", "1": "That is one for the whole layer."}
        problem.ask(indexed("biases", number), units, "Each unit has one bias.", slips)

    dense(1, f"Dense, {first} units", "inputs", "units₁")
    problem.begin(f"{norm}, then ReLU, then dropout of 20%")
    slips = {"units₁": "That is only the scales. There are shifts too.", "2": "Each unit has its own γ and β."}
    slips["0"] = "After it has normalised, it applies a learnt scale γ and a learnt shift β."
    if norm == "Batch norm":
        slips["4 × units₁"] = "That includes the running means and variances, which get no gradient."
    problem.ask("norm", "2 × units₁", "It learns a scale γ and a shift β for each unit.", slips)
    slips = {"1": "Its 20% is a hyperparameter, which you choose."}
    problem.ask("dropout", "0", "Dropout learns nothing, and nor does ReLU.", slips)
    dense(2, f"Dense, {second} units, then ReLU", "units₁", "units₂")
    dense(3, "Dense, to the classes", "units₂", "classes")

    problem.begin("The whole network")
    weights, biases = "weights₁ + weights₂ + weights₃", "biases₁ + biases₂ + biases₃"
    slips = {f"{weights} + norm": NO_BIASES, f"{weights} + {biases}": "The norm's parameters are missing."}
    problem.ask("total", f"{weights} + {biases} + norm", "Softmax has no parameters of its own.", slips)
    share = sum(problem.values[indexed("weights", number)] for number in (1, 2, 3)) / problem.values["total"]
    problem.outcome = f"The three weight matrices hold {share:.1%} of the parameters."
    return problem


def convolution(random: Generator) -> HandProblem:
    size, channels, classes = pick(random, (28, 32, 48, 64)), pick(random, (1, 3)), pick(random, (4, 5, 10))
    filters = sorted(pick_different(random, (6, 8, 12, 16, 20, 32), 2))
    statement = (
        f"A {size}×{size} image with {channels} channel{'s' * (channels > 1)} goes through the layers below. Find "
        "each output's size, which is its height or width, and each layer's parameters, biases included. "
        "Padding is the number of zeros on each side."
    )
    given = {"size₀": size, "channels₀": channels, "classes": classes}
    problem = HandProblem(statement, WHOLE, dict(given), has_negatives=False)

    add_convolution(problem, 1, filters[0], pick(random, (3, 5, 7)), stride=1, padding=pick(random, (0, 1)))
    problem.begin(f"2. {pick(random, ('Max', 'Average'))} pooling, 2×2, stride 2")
    slips = {
        "size₁ − 1": "That is for a stride of 1.",
        "size₁ / 4": "The area falls to a quarter, and a side to half.",
    }
    problem.ask("size₂", "floor(size₁ / 2)", "The windows do not overlap, so each side is halved.", slips)
    slips = {"channels₁ / 2": "Pooling shrinks the height and the width, and leaves the channels."}
    problem.ask("channels₂", "channels₁", "Each channel is pooled by itself.", slips)
    problem.ask(
        "parameters₂", "0", "Pooling is a fixed rule, and learns nothing.", {"4": "Its window has no weights."}
    )
    add_convolution(problem, 3, filters[1], pick(random, (3, 5)), stride=2, padding=pick(random, (1, 2)))

    problem.begin(f"4. Flatten, then dense to {classes} classes")
    slips = {"size₃²": "The channels are missing.", "size₃ × channels₃": "A map has a height and a width."}
    problem.ask("inputs₄", "size₃² × channels₃", "Flattening lays every value of every map in one list.", slips)
    idea = "Each class has a weight for each input, and a bias."
    problem.ask("parameters₄", "(inputs₄ + 1) × classes", idea, {"inputs₄ × classes": NO_BIASES})
    values = problem.values
    dense = (size**2 * channels + 1) * values["size₁"] ** 2 * filters[0]
    problem.outcome = (
        f"The first layer has {values['parameters₁']:,} parameters, since every position shares them. "
        f"A dense layer with the same inputs and outputs would have {dense:,}."
    )
    return problem


def add_convolution(problem: HandProblem, layer: int, filters: int, kernel: int, stride: int, padding: int) -> None:
    problem.begin(
        f"{layer}. Convolution: {filters} filters of {kernel}×{kernel}, stride {stride}, padding {padding}"
    )
    given = {"filters": filters, "kernel": kernel, "stride": stride, "padding": padding}
    problem.values |= {indexed(name, layer): value for name, value in given.items()}
    f, k, s, p = (indexed(name, layer) for name in given)
    size, channels = indexed("size", layer - 1), indexed("channels", layer - 1)

    room = f"({size} + 2 × {p} − {k})"
    slips = {
        f"floor({room} / {s})": "The + 1 is missing. The kernel's first position counts too.",
        f"floor(({size} + {p} − {k}) / {s}) + 1": "The padding is on both sides.",
        f"floor(({size} − {k}) / {s}) + 1": "The padding is missing.",
        f"{room} + 1": "The stride is missing.",
        f"{room} / {s} + 1": "Round down. The kernel cannot hang over the edge.",
        f"1 − floor(−{room} / {s})": "Round down. The kernel cannot hang over the edge.",
    }
    idea = "Count the positions in which the kernel fits: the first, and one more for each whole stride."
    problem.ask(indexed("size", layer), f"floor({room} / {s}) + 1", idea, slips)
    slips = {f"{f} × {channels}": "A filter adds over all the input's channels, and gives one map."}
    problem.ask(indexed("channels", layer), f, "Each filter makes one channel.", slips)
    slips = {
        f"{k}² × {channels} × {f}": NO_BIASES,
        f"({k}² + 1) × {f}": "A filter has a kernel for each channel of its input.",
        f"({k}² + 1) × {channels} × {f}": "A filter has one bias, and not one for each channel.",
    }
    idea = "Every position uses the same weights, so the image's size plays no part."
    problem.ask(indexed("parameters", layer), f"({k}² × {channels} + 1) × {f}", idea, slips)
