"""Dictionaries that are checked when they are used. The text beside each one is its type on the page."""

from typing import Annotated, Any

AllSettings = Annotated[dict[str, Any], "Settings"]  # by dotted key, such as "train.lr"
SomeSettings = Annotated[dict[str, Any], "Partial<Settings>"]
SettingKey = Annotated[str, "keyof Settings"]
ChangeFields = Annotated[dict[str, Any], "Partial<Change>"]
RecipeFields = Annotated[dict[str, Any], "{ seed: number; steps: number }"]  # the page reads only these
LessonFields = Annotated[dict[str, Any], "Lesson"]
AssignmentFields = Annotated[dict[str, Any], "Assignment"]
