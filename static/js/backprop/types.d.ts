// What app/nablab/workspace/views/backprop.py sends. A number that has overflowed arrives as null.

/** Layer, unit and input, counted from 1. Input 0 is the bias. */
type WeightPlace = [number, number, number];

interface Wire {
  name: string;
  value: number;
  gradient: number;
  node: string;
  rule: string;
  sources: string[];
  paths: { via: string; slope: number; rule: string }[];
  elsewhere: string;
  weight: WeightPlace | null;
}

interface Trace {
  example: number;
  label: number;
  weight: WeightPlace;
  fan_in: number;
  inputs: string[];
  scaled_target: boolean;
  whole: boolean;
  columns: Wire[][];
  given: Record<string, number>;
  moves: Move[];
  /** The rule is that of the gradients, if they have a simple one. */
  softmax: { logits: string[]; chances: string[]; gradients: string[]; rule: string; c: string } | null;
  nudge: [heading: string, text: string][];
  update: {
    examples: number;
    given: Record<string, number>;
    lines: [name: string, working: Working][];
  };
}

/** A printed line. It has no numbers if no calculator could repeat it. */
interface Working {
  rule: string;
  numbers: string;
  result: string;
}

/** One number to work out: a wire's value, its gradient, or its value after the update. */
interface Move {
  phase: "Forward" | "Loss" | "Backward" | "Update";
  wire: string;
  symbol: string;
  value: number;
  /** The wires that it is worked out from. */
  uses: string[];
  working: Working;
  step: "frozen" | "descent" | "batch" | null;
}
