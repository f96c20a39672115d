"""Problems on the scores of a classifier of two classes."""

from numpy.random import Generator

from nablab_engine.data.features import indexed
from nablab_engine.probes.microscope.calculator import written
from nablab_engine.probes.microscope.problems.problem import THREE_DECIMALS, HandProblem, pick, pick_different

CASES = (("payments", "fraudulent"), ("messages", "spam"), ("welds", "cracked"), ("samples", "contaminated"))
SCORES = [twentieths / 20 for twentieths in range(1, 20)]


def from_counts(random: Generator) -> HandProblem:
    (things, positive), total = pick(random, CASES), pick(random, (500, 800, 1000, 2000))
    positives, flagged = pick_different(random, (12, 20, 25, 32, 40, 50), 2)
    found = pick(random, range(5, min(positives, flagged)))
    statement = (
        f"Of {total:,} {things}, {positives} are {positive}. A model flags {flagged}, and {found} of those really "
        f"are {positive}, so TP = {found}. Find the other counts, and then the scores."
    )
    given = {"total": total, "positives": positives, "flagged": flagged, "TP": found}
    problem = HandProblem(statement, THREE_DECIMALS, dict(given), has_negatives=False)

    problem.begin("The confusion matrix")
    slips = {"positives − TP": "Those are the false negatives."}
    problem.ask("FP", "flagged − TP", "A false positive is flagged by mistake.", slips)
    slips = {"flagged − TP": "Those are the false positives."}
    problem.ask("FN", "positives − TP", "A false negative is a real one that the model missed.", slips)
    slips = {
        "total − positives": "That includes the false positives.",
        "total − flagged": "That includes the false negatives.",
    }
    problem.ask("TN", "total − TP − FP − FN", "A true negative is rightly left alone.", slips)

    problem.begin("Scores, from 0 to 1")

    def ask(symbol: str, rule: str, idea: str, slips: dict[str, str]) -> None:
        in_percent = {f"100 × {rule}": "That is a percentage. Divide it by 100, or type % after it."}
        problem.ask(symbol, rule, idea, slips | in_percent)

    precision, recall, accuracy = "TP / (TP + FP)", "TP / (TP + FN)", "(TP + TN) / total"
    ask("precision", precision, "It is the share of the flagged that are real.", {recall: "That is the recall."})
    ask("recall", recall, "It is the share of the real that are flagged.", {precision: "That is the precision."})
    slips = {
        "(precision + recall) / 2": "That is the plain mean. F1 is the harmonic mean.",
        "precision × recall / (precision + recall)": "The factor of 2 is missing.",
    }
    idea = "The harmonic mean lies nearer the lower of the two. It takes no account of the true negatives."
    ask("F1", "2 × precision × recall / (precision + recall)", idea, slips)
    slips = {"TP / total": "The true negatives are right too.", "(FP + FN) / total": "That is the error rate."}
    ask("accuracy", accuracy, "It is the share of all the examples that are given the right class.", slips)

    problem.begin("The accuracy of a model that flags nothing")
    slips = {"positives / total": "That is the share that it gets wrong.", "0": "That is its recall."}
    ask("baseline", "(total − positives) / total", "It is right about every negative.", slips)
    problem.outcome = (
        f"Flagging nothing is {problem.values['baseline']:.1%} accurate, against the model's "
        f"{problem.values['accuracy']:.1%}. Yet the model finds {found} of the {positives}, and that finds none. "
        "With a rare class, read precision and recall."
    )
    return problem


def from_ranks(random: Generator) -> HandProblem:
    while True:
        scores = pick_different(random, SCORES, 7)
        positives, negatives = sorted(scores[:3], reverse=True), sorted(scores[3:], reverse=True)
        # The model is better than chance, and makes both kinds of mistake.
        if positives[1] > negatives[1] and positives[-1] < 0.5 < negatives[0] and 0.5 not in scores:
            break
    statement = (
        f"A model gives three positives the scores {', '.join(map(written, positives))}, and four negatives the "
        f"scores {', '.join(map(written, negatives))}. Find one point of its ROC curve, and then the area under it."
    )
    given = {indexed("p", n): score for n, score in enumerate(positives, 1)}
    given |= {indexed("n", n): score for n, score in enumerate(negatives, 1)}
    problem = HandProblem(statement, THREE_DECIMALS, given, has_negatives=False)
    ps, ns = list(given)[:3], list(given)[3:]

    problem.begin("True and false positives and their rates, when a score above 0.5 is flagged")
    problem.ask(
        "TP",
        " + ".join(f"above({p}, 0.5)" for p in ps),
        "Count the flagged positives. above(a, b) is 1 if a > b, and otherwise 0.",
    )
    problem.ask("FP", " + ".join(f"above({n}, 0.5)" for n in ns), "Count the negatives that are flagged.")
    slips = {"TP / (TP + FP)": "That is the precision. Divide by the number of positives."}
    problem.ask("TPR", "TP / 3", "The true positive rate is the recall.", slips)
    slips = {"FP / (TP + FP)": "That divides by the flagged.", "FP / 7": "That divides by all the examples."}
    problem.ask("FPR", "FP / 4", "The false positive rate is the share of the negatives that are flagged.", slips)

    problem.begin("For each positive in turn, the negatives that it outscores")
    for number, p in enumerate(ps, 1):
        wins = " + ".join(f"above({p}, {n})" for n in ns)
        slips = {f"4 − ({wins})": "Those are the negatives that outscore it."}
        problem.ask(indexed("wins", number), wins, "No threshold is needed, since only the order counts.", slips)

    problem.begin("The area under the curve")
    slips = {"(wins₁ + wins₂ + wins₃) / 7": "That divides by the examples. There are 3 × 4 pairs."}
    idea = "AUC is the share of the pairs of a positive and a negative that are in the right order."
    problem.ask("AUC", "(wins₁ + wins₂ + wins₃) / (3 × 4)", idea, slips)
    problem.outcome = "Another threshold would move the point along the curve, and leave the area as it is."
    return problem
