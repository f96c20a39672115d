"""The fair queue, with made-up costs."""

import asyncio
from collections import Counter

import pytest

from nablab.hosting.fair_queue import VISITOR, FairQueue


async def shares(tabs, turns_in_all=3000, urgent=()):
    """The time that each visitor gets, when each tab always wants another turn of its own cost."""
    turns, used, order = FairQueue(), Counter(), []

    async def tab(visitor, cost):
        VISITOR.set(visitor)
        while len(order) < turns_in_all:
            async with turns.take(is_urgent=lambda: visitor in urgent):
                await asyncio.sleep(0)
                turns.charge(cost)
                used[visitor] += cost
                order.append(visitor)

    await asyncio.gather(*(tab(*one) for one in tabs))
    return {visitor: seconds / used.total() for visitor, seconds in used.items()}


def test_twenty_tabs_get_one_share():
    tabs = [("greedy", 0.002)] * 20 + [("ann", 0.002), ("bo", 0.002)]
    assert asyncio.run(shares(tabs)) == pytest.approx({"greedy": 1 / 3, "ann": 1 / 3, "bo": 1 / 3}, abs=0.02)


def test_long_turns_come_more_rarely():
    tabs = [("slow", 0.03), ("ann", 0.002), ("bo", 0.002), ("cy", 0.002)]
    assert asyncio.run(shares(tabs))["slow"] == pytest.approx(1 / 4, abs=0.02)


def test_being_always_urgent_gains_only_a_head_start():
    tabs = [("pushy", 0.002)] * 3 + [("ann", 0.002), ("bo", 0.002)]
    assert asyncio.run(shares(tabs, urgent={"pushy"}))["pushy"] == pytest.approx(1 / 3, abs=0.03)


async def settled():
    """Let every task go as far as it can. A timer could fire before that, on a busy machine."""
    for _ in range(20):
        await asyncio.sleep(0)


async def served(turns, holders, waiters):
    """Who gets in while the holders hold, and then who is next when the first of them leaves."""
    entered, leave = [], {}

    async def visit(visitor, is_urgent=False):
        VISITOR.set(visitor)
        async with turns.take(lambda: is_urgent):
            entered.append(visitor)
            await leave.setdefault(visitor, asyncio.Event()).wait()

    tasks = [asyncio.create_task(visit(*one)) for one in (*holders, *waiters)]
    await settled()
    at_once = list(entered)
    tasks[0].cancel()
    await settled()
    after = entered[len(at_once) :]
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    assert not turns.is_busy
    return at_once, after


def test_a_change_jumps_the_queue():
    assert asyncio.run(served(FairQueue(), [("ann",)], [("bo",), ("cy", True)])) == (["ann"], ["cy"])


def test_one_visitors_jobs_leave_a_place_for_anothers():
    sweep = [("greedy",)] * 5
    assert asyncio.run(served(FairQueue(3, 2), sweep, [("ann",)])) == (["greedy", "greedy", "ann"], ["greedy"])
