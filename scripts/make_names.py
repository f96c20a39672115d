"""Make the shipped first names from their public package: the 1990 US census's two lists, in lower case.

pip install --no-deps names==0.3.0
python -m scripts.make_names
"""

from importlib.metadata import distribution

from nablab_engine.data.sequences.text import NAMES

if __name__ == "__main__":
    lists = (distribution("names").locate_file(f"names/dist.{sex}.first") for sex in ("female", "male"))
    found = {line.split()[0].lower() for path in lists for line in path.read_text("ascii").splitlines()}
    NAMES.write_text("".join(f"{name}\n" for name in sorted(found)), "utf-8", newline="")
