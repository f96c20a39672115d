"""The problems by hand are fresh, their worked solutions hold, and their marking is fair."""

import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nablab.workspace.views.by_hand import ByHand, HandMarks
from nablab_engine import InputError
from nablab_engine.probes.microscope.calculator import compiled
from nablab_engine.probes.microscope.problems import EXERCISES, pose
from nablab_engine.probes.microscope.problems.marking import mark
from tests.calculator import calculate, holds

each_exercise = pytest.mark.parametrize("name", EXERCISES)


def problems(name):
    return [pose(name, seed) for seed in range(10)]


def worked(problem, write=lambda value: value, slips=None, goes_on_from_written=True):
    """A learner's answers. `slips` has, by position, the rules that they follow by mistake."""
    values, answers = dict(problem.values), []
    for at, question in enumerate(problem.questions):
        value = compiled((slips or {}).get(at, question.working.rule))[1](values)
        answers.append(value if question.is_whole else write(value))
        values[question.symbol] = answers[-1] if goes_on_from_written else value
    return answers


def verdicts(problem, answers):
    return [each.verdict for each in mark(problem, answers)]


@each_exercise
def test_problems_are_fresh_and_repeatable(name):
    assert len({str(problem.values) for problem in problems(name)}) >= 8
    assert pose.__wrapped__(name, 3) == pose(name, 3)


@each_exercise
def test_each_line_of_a_solution_holds_on_a_calculator_and_gets_its_mark(name):
    for problem in problems(name):
        lines = [(each.working.numbers, each.working.result.replace(",", "")) for each in problem.questions]
        assert [line for line in lines if not holds(*line)] == []
        assert set(verdicts(problem, [float(calculate(result)) for _, result in lines])) == {"right"}
        assert problem.has_negatives or min(question.value for question in problem.questions) >= 0


def roundings(advice):
    """The ways to write a number that the problem's advice allows. Some people cut a number off."""
    if decimals := next((n for n, word in [(2, "Two"), (3, "Three")] if f"{word} decimal" in advice), None):
        yield lambda value: round(value, decimals)
        yield lambda value: math.trunc(round(value * 10**decimals, 6)) / 10**decimals
    if "significant" in advice:
        yield lambda value: float(f"{value:.3g}")


@each_exercise
def test_rounding_as_advised_is_never_marked_down_however_far_it_is_carried(name):
    for problem in problems(name):
        for write in roundings(problem.rounding.advice):
            for carries in (True, False):
                answers = worked(problem, write, goes_on_from_written=carries)
                assert set(verdicts(problem, answers)) == {"right"}, (problem.statement, answers)


@each_exercise
def test_an_answer_that_is_a_little_off_is_wrong(name):
    problem = pose(name, 0)
    for at, question in enumerate(problem.questions):
        answers = worked(problem)
        answers[at] += 0.5 if question.is_whole else 1.01 * problem.rounding.last_place(1.1 * question.value)
        assert verdicts(problem, answers)[at] == "wrong", question


@each_exercise
def test_a_usual_slip_is_named_and_costs_one_mark(name):
    named, offered = set(), set()
    for problem in problems(name)[:6]:
        for at, question in enumerate(problem.questions):
            for rule, words in question.slips.items():
                offered.add(re.sub(r"\d", "", words))
                if re.sub(r"\d", "", words) in named:
                    continue
                answers = worked(problem, slips={at: rule})
                if not all(isinstance(each, int | float) and math.isfinite(each) for each in answers):
                    continue  # the learner's calculator would show an error further on
                marks = mark(problem, answers)
                assert {each.verdict for each in marks[:at] + marks[at + 1 :]} <= {"right", "carried"}
                assert marks[at].verdict == "right" or marks[at].slip
                named.update(re.sub(r"\d", "", marks[at].slip).split(" Or: "))
    assert offered - named == set()


def test_marks_for_a_problem_that_was_worked_on_paper():
    problem = pose("scores", 3)
    assert "Of 2,000 samples, 25 are contaminated. A model flags 20, and 11 of those" in problem.statement
    # FP is wrong, and TN, precision and accuracy go on from it. F1 is the plain mean.
    marks = mark(problem, [14, 14, 1961, 0.44, None, 0.3, 0.986, 98.75])
    assert [(each.verdict, each.slip[:20]) for each in marks] == [
        ("wrong", "Those are the false "),
        ("right", ""),
        ("carried", ""),
        ("carried", ""),
        ("blank", ""),
        ("wrong", ""),
        ("carried", ""),
        ("wrong", "That is a percentage"),
    ]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.sampled_from(list(EXERCISES)), st.data())
def test_any_answers_get_marks(name, data):
    count = len(pose(name, 0).questions)
    answer = st.none() | st.floats(allow_nan=False, allow_infinity=False) | st.integers(-3, 3)
    answers = data.draw(st.lists(answer, min_size=count, max_size=count))
    marks = HandMarks(exercise=name, seed=0, answers=answers).look(None)
    assert [each.verdict == "blank" for each in marks] == [answer is None for answer in answers]


def test_bad_requests_are_refused_with_the_reason():
    with pytest.raises(InputError, match="an exercise is one of backward, "):
        ByHand(exercise="juggling").look(None)
    with pytest.raises(InputError, match="has 15 answers; got 1"):
        HandMarks(answers=[1]).look(None)


@pytest.mark.parametrize("name", ["backward", "backward_two"])
def test_the_graph_that_is_drawn_has_the_problems_numbers_and_needs_no_calculator(name):
    for seed in range(10):
        problem, trace = ByHand(exercise=name, seed=seed).look(None).values()
        assert [each.working for each in trace["equations"]] == [each.working for each in problem.questions]
        assert trace["whole"]
        assert not any(re.search(r"\.\d{3}", each.working.numbers) for each in problem.questions)
